#include "base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/descendants.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/janitor.hpp"
#include "base/resources.hpp"

namespace cubench {
namespace {

constexpr int kWatchMilliseconds = 100;
// Its value tells one child's descendants from all other processes.
constexpr const char* kMarkName = "CUBENCH_PROCESS";

// Our end, then the child's. Input goes through a socket, where a write to a dead child raises no signal.
std::pair<Descriptor, Descriptor> channel(bool to_child) {
  std::array<int, 2> ends{};
  const int status = to_child ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data())
                              : pipe2(ends.data(), O_CLOEXEC);
  if (status != 0) cannot_finish("cannot start a process: {}", std::strerror(errno));
  if (!to_child) fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::vector<char*> pointers(Strings& words) {
  std::vector<char*> list;
  for (std::string& word : words) list.push_back(word.data());
  list.push_back(nullptr);
  return list;
}

// Returns 0 or an error number.
int spawn(const Command& command, int input, int output, int errors, pid_t& pid) {
  Strings words = command.words;
  const auto path = command.environment.find("PATH");
  const std::optional<Path> program =
      contains(words.at(0), "/")
          ? Path(words[0])
          : find_program(words[0], path != command.environment.end() ? path->second : variable("PATH"));
  if (!program) return ENOENT;
  Strings entries;
  for (const auto& [name, value] : command.environment) entries.push_back(name + "=" + value);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (input >= 0) {
    posix_spawn_file_actions_adddup2(&actions, input, 0);
  } else {
    const char* file = command.input_file.empty() ? "/dev/null" : command.input_file.c_str();
    posix_spawn_file_actions_addopen(&actions, 0, file, O_RDONLY, 0);
  }
  if (command.output_file.empty()) {
    posix_spawn_file_actions_adddup2(&actions, output, 1);
  } else {
    posix_spawn_file_actions_addopen(&actions, 1, command.output_file.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                     0666);
  }
  posix_spawn_file_actions_adddup2(&actions, errors, 2);
  if (!command.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGDEF | (command.own_group ? POSIX_SPAWN_SETPGROUP : 0));
  // A program that we have just written is busy while another thread's child, not yet started, holds our
  // descriptor of it.
  int error = ETXTBSY;
  for (int patience = 500; error == ETXTBSY && patience > 0; --patience) {
    error = posix_spawn(&pid, program->c_str(), &actions, &attributes, pointers(words).data(),
                        pointers(entries).data());
    if (error == ETXTBSY) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

void read_available(Descriptor& pipe, std::string& into) {
  std::array<char, 65536> buffer;
  while (pipe.get() >= 0 && into.size() <= kOutputLimit) {
    const ssize_t got = read(pipe.get(), buffer.data(), buffer.size());
    if (got < 0) return;
    if (got == 0) pipe = Descriptor();
    into.append(buffer.data(), got);
  }
}

Seconds seconds_of(const timeval& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

}  // namespace

Process::Process(const Command& command, bool talk) : command_(command), exited_(eventfd(0, EFD_CLOEXEC)) {
  if (command.interruptible) stop_if_interrupted();
  Descriptor child_input;
  Descriptor child_output;
  Descriptor child_errors;
  if (talk) std::tie(input_, child_input) = channel(true);
  std::tie(output_, child_output) = channel(false);
  std::tie(errors_, child_errors) = channel(false);
  if (command.own_group) command_.environment[kMarkName] = fs::unique_path("%%%%%%%%%%%%%%%%").string();
  started_ = deadline_from_ = memory_checked_ = Clock::now();
  if (const int error = spawn(command_, child_input.get(), child_output.get(), child_errors.get(), pid_)) {
    result_.failure = formatted("cannot start {}: {}", command.words[0], std::strerror(error));
    result_.ending = Ending::not_started;
    result_.status = 127;
    return;
  }
  running_ = true;
  if (command.own_group) tell_janitor(Litter::process_group, std::to_string(pid_));
  // The child stays a zombie until `reap`, so its process group's number cannot be reused before the kill.
  waiter_ = std::thread([this] {
    siginfo_t info{};
    while (waitid(P_PID, pid_, &info, WEXITED | WNOWAIT) != 0 && errno == EINTR) continue;
    ended_ = Clock::now();
    eventfd_write(exited_.get(), 1);
  });
}

Process::~Process() {
  try {
    if (running_) stop(Ending::stopped, "stopped");
  } catch (...) {
    std::abort();  // only memory can have run out, and the waiter still runs
  }
}

void Process::send(std::string_view text) {
  while (!text.empty()) {
    const ssize_t sent = ::send(input_.get(), text.data(), text.size(), MSG_NOSIGNAL);
    if (sent <= 0) return;  // the reader learns of the child's end
    text.remove_prefix(sent);
  }
}

void Process::drain() {
  read_available(output_, result_.output);
  read_available(errors_, result_.errors);
}

// Waits for one event, and enforces the limits.
void Process::pump() {
  std::array<pollfd, 4> watched{{{exited_.get(), POLLIN, 0},
                                 {output_.get(), POLLIN, 0},
                                 {errors_.get(), POLLIN, 0},
                                 {command_.interruptible ? interrupt_descriptor() : -1, POLLIN, 0}}};
  poll(watched.data(), watched.size(), kWatchMilliseconds);
  if (command_.interruptible) stop_if_interrupted();
  drain();
  if (std::max(result_.output.size(), result_.errors.size()) > kOutputLimit) {
    stop(Ending::stopped, formatted("printed more than {} MiB", kOutputLimit / kMebibyte));
  } else if (watched[0].revents != 0) {
    reap();
  } else if (since(deadline_from_) > command_.timeout) {
    stop(Ending::timed_out, formatted("timed out after {:g} s", command_.timeout.count()));
  } else if (command_.own_group && since(memory_checked_) >= std::chrono::milliseconds(kWatchMilliseconds)) {
    memory_checked_ = Clock::now();
    const size_t used = private_memory(with_descendants(pid_));
    const size_t limit =
        command_.memory_limit != 0 ? command_.memory_limit : (available_memory() + used) / 5 * 4;
    if (used > limit)
      stop(Ending::out_of_memory, formatted("used more than {} MiB of memory", limit / kMebibyte));
  }
}

// SIGTERM first lets a launcher such as mpirun end its remote ranks.
void Process::stop(Ending ending, std::string failure) {
  constexpr int kGraceMilliseconds = 200;
  result_.ending = ending;
  result_.failure = std::move(failure);
  for (const pid_t pid : with_descendants(pid_)) {
    if (pid != pid_) kill(pid, getpgid(pid) == getpgid(pid_) ? SIGTERM : SIGKILL);
  }
  kill(pid_, SIGTERM);
  pollfd exit{exited_.get(), POLLIN, 0};
  poll(&exit, 1, kGraceMilliseconds);
  kill(pid_, SIGKILL);
  reap();
}

void Process::reap() {
  running_ = false;
  waiter_.join();
  if (command_.own_group) {
    kill(-pid_, SIGKILL);
    spare_janitor(Litter::process_group, std::to_string(pid_));
  }
  int status = 0;
  rusage usage{};
  wait4(pid_, &status, 0, &usage);
  if (command_.own_group) end_orphans(pid_, formatted("{}={}", kMarkName, command_.environment[kMarkName]));
  drain();
  result_.wall = ended_ - started_;
  result_.cpu = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
  result_.peak_memory = static_cast<size_t>(usage.ru_maxrss) * 1024;
  result_.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  if (!result_.failure.empty() || result_.status == 0) return;
  if (WIFSIGNALED(status)) result_.ending = Ending::crashed;
  result_.failure = WIFSIGNALED(status) ? formatted("crashed ({})", strsignal(WTERMSIG(status)))
                                        : formatted("exited with status {}", result_.status);
}

std::optional<std::string> Process::read_line() {
  for (size_t searched = consumed_;; pump()) {
    const size_t end = result_.output.find('\n', searched);
    if (end != std::string::npos) {
      const size_t start = std::exchange(consumed_, end + 1);
      return result_.output.substr(start, end - start);
    }
    searched = result_.output.size();
    if (!running_) return std::nullopt;
  }
}

Finished Process::finish() {
  close_input();
  while (running_) pump();
  return result_;
}

Finished run_process(const Command& command) {
  return Process(command).finish();
}

void become(Strings words) {
  execv(words.at(0).c_str(), pointers(words).data());
  cannot_finish("cannot start {}: {}", words[0], std::strerror(errno));
}

}  // namespace cubench
