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

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/pattern.hpp"

namespace cubench {
namespace {

constexpr int kWatchMilliseconds = 100;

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
  const int error = posix_spawn(&pid, program->c_str(), &actions, &attributes, pointers(words).data(),
                                pointers(entries).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

// `root` and its living descendants, those that left its process group too.
std::vector<pid_t> family_of(pid_t root) {
  std::vector<pid_t> family{root};
  for (size_t i = 0; i < family.size(); ++i) {
    for (const Path& thread : list_folder(formatted("/proc/{}/task", family[i]))) {
      for (const std::string& child : split(read_if_present(thread / "children").value_or(""), ' ')) {
        family.push_back(static_cast<pid_t>(to_number(child).value_or(root)));
      }
    }
  }
  return family;
}

size_t private_memory(const std::vector<pid_t>& family) {
  double pages = 0;
  for (const pid_t pid : family) {
    const Strings fields = split(read_if_present(formatted("/proc/{}/statm", pid)).value_or(""), ' ');
    if (fields.size() > 2) pages += to_number(fields[1]).value_or(0) - to_number(fields[2]).value_or(0);
  }
  return static_cast<size_t>(pages) * getpagesize();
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
  started_ = deadline_from_ = memory_checked_ = Clock::now();
  if (const int error = spawn(command, child_input.get(), child_output.get(), child_errors.get(), pid_)) {
    result_.failure = formatted("cannot start {}: {}", command.words[0], std::strerror(error));
    result_.status = 127;
    return;
  }
  running_ = true;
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
    if (running_) stop("stopped");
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
    stop(formatted("printed more than {} MiB", kOutputLimit / kMebibyte));
  } else if (watched[0].revents != 0) {
    reap();
  } else if (since(deadline_from_) > command_.timeout) {
    stop(formatted("timed out after {:g} s", command_.timeout.count()));
  } else if (command_.own_group && since(memory_checked_) >= std::chrono::milliseconds(kWatchMilliseconds)) {
    memory_checked_ = Clock::now();
    const size_t used = private_memory(family_of(pid_));
    const size_t limit =
        command_.memory_limit != 0 ? command_.memory_limit : (available_memory() + used) / 5 * 4;
    if (used > limit) stop(formatted("used more than {} MiB of memory", limit / kMebibyte));
  }
}

// SIGTERM first lets a launcher such as mpirun end its remote ranks.
void Process::stop(std::string failure) {
  constexpr int kGraceMilliseconds = 200;
  result_.failure = std::move(failure);
  for (const pid_t pid : family_of(pid_)) {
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
  if (command_.own_group) kill(-pid_, SIGKILL);
  int status = 0;
  rusage usage{};
  wait4(pid_, &status, 0, &usage);
  drain();
  result_.wall = ended_ - started_;
  result_.cpu = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
  result_.peak_memory = static_cast<size_t>(usage.ru_maxrss) * 1024;
  result_.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  if (!result_.failure.empty() || result_.status == 0) return;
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

std::string first_error(const Finished& finished) {
  constexpr size_t kSearched = 4 * kMebibyte;
  constexpr size_t kLongest = 400;
  static const Pattern telling(
      R"((?i)\b(error|fatal)\b *(#[-\w]+ *)?:|undefined reference|cannot find|\*\*\*|^CMake Error)");
  static const Pattern colour(R"(\x1B\[[0-9;]*[mK])");
  const auto tidy = [&](std::string_view line) {
    return valid_utf8(shortened(trim(colour.replace(line, "")), kLongest));
  };
  const bool exited = finished.failure.empty() || finished.failure.starts_with("exited");
  if (!exited && !finished.failure.starts_with("crashed")) return finished.failure;
  std::string last;
  for (const std::string* stream : {&finished.errors, &finished.output}) {
    const Strings lines = split(std::string_view(*stream).substr(0, kSearched), '\n');
    for (size_t i = 0; i < lines.size(); ++i) {
      if (!telling.found_in(lines[i])) continue;
      // CMake puts the cause on the line after the heading.
      const bool heading = lines[i].ends_with(':') && i + 1 < lines.size();
      const std::string line = tidy(heading ? lines[i] + " " + std::string(trim(lines[i + 1])) : lines[i]);
      return exited ? line : finished.failure + ": " + line;
    }
    if (last.empty() && !lines.empty()) last = tidy(lines.back());
  }
  return last.empty() ? finished.failure : finished.failure + ": " + last;
}

}  // namespace cubench
