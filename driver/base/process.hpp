// Child processes, bounded in time, memory and output. No shell is involved.
#pragma once

#include <sys/types.h>

#include <thread>

#include "base/places.hpp"
#include "base/units.hpp"

namespace cubench {

constexpr Seconds kNoTimeout{1e9};

struct Command {
  Strings words;  // the first is looked up on the PATH of `environment`
  Environment environment = inherited_environment();
  Path folder{};
  Seconds timeout = std::chrono::hours(1);
  Path input_file{};        // else standard input is empty
  Path output_file{};       // else standard output is captured
  size_t memory_limit = 0;  // of the whole process tree; 0: four fifths of what is available
  // A child leads a process group, which is killed when the child ends. A cubench that stands in for a
  // compiler keeps its children in the group that the outer cubench watches.
  bool own_group = true;
  bool interruptible = true;  // false for what cleans up after an interrupt

  // For a cubench that stands in for a tool: the outer one watches the group and keeps the time.
  Command& nested() {
    own_group = false;
    timeout = kNoTimeout;
    return *this;
  }
};

enum class Ending { exited, crashed, not_started, timed_out, out_of_memory, stopped };

struct Finished {
  Ending ending = Ending::exited;
  std::string failure;  // "" after exit status 0, else such as "crashed (Segmentation fault)"
  int status = 0;       // as a shell gives it
  std::string output;
  std::string errors;
  Seconds cpu{};  // with the descendants that it waited for
  Seconds wall{};
  size_t peak_memory = 0;  // of the largest single process; see base/meter.hpp

  [[nodiscard]] bool ok() const { return failure.empty(); }
};

// The most that a child may print on each stream.
constexpr size_t kOutputLimit = 64 * kMebibyte;

class Process {
 public:
  // With `talk`, standard input is what `send` writes.
  explicit Process(const Command& command, bool talk = false);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t id() const { return pid_; }
  void send(std::string_view text);
  void close_input() { input_ = Descriptor(); }
  // Counted from now.
  void set_timeout(Seconds timeout) {
    command_.timeout = timeout;
    deadline_from_ = Clock::now();
  }
  // The next line of standard output; nothing once the process has ended.
  std::optional<std::string> read_line();
  // Waits for the process itself, not for a descendant that holds its pipes.
  Finished finish();

 private:
  void pump();
  void drain();
  void stop(Ending ending, std::string failure);
  void reap();

  Command command_;
  pid_t pid_ = -1;
  Descriptor input_, output_, errors_, exited_;
  std::thread waiter_;
  Clock::time_point started_, ended_, deadline_from_, memory_checked_;
  size_t consumed_ = 0;
  bool running_ = false;
  Finished result_;
};

Finished run_process(const Command& command);

// Replaces this process with the program, which is given by its path.
[[noreturn]] void become(Strings words);

}  // namespace cubench
