#include "base/meter.hpp"

#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <csignal>
#include <cstring>
#include <fstream>

#include "base/error.hpp"

namespace cubench {

namespace {

// Each tool has a folder in it, so that it can go on PATH alone. That holds a link to cubench under the
// tool's name, and one to the tool with kRealEnding.
constexpr const char* kStepsFolder = "cubench-steps";
constexpr const char* kRealEnding = ".real";
constexpr const char* kUsageEnding = ".usage";

struct Usage {
  int status = 0;  // as wait gives it
  Seconds cpu{};
  long peak_memory = 0;
};

Usage run_and_wait(Strings words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  pid_t tool = 0;
  if (const int error = posix_spawnp(&tool, pointers[0], nullptr, nullptr, pointers.data(), environ))
    cannot_finish("cannot start {}: {}", words[0], std::strerror(error));
  Usage usage;
  rusage used{};
  while (wait4(tool, &usage.status, 0, &used) < 0 && errno == EINTR) continue;
  for (const timeval& time : {used.ru_utime, used.ru_stime})
    usage.cpu += std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
  usage.peak_memory = used.ru_maxrss * 1024;
  return usage;
}

int end_likewise(int status) {
  if (!WIFSIGNALED(status)) return WEXITSTATUS(status);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::raise(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

}  // namespace

Finished run_metered(Command command, const Path& scratch) {
  const Path meter = scratch / kMeterName;
  const Path figure = scratch / "peak-memory";
  if (!fs::is_symlink(meter)) fs::create_symlink(own_executable(), meter);
  command.words.insert(command.words.begin(), {meter.string(), figure.string()});
  Finished finished = run_process(command);
  finished.peak_memory = static_cast<size_t>(to_number(read_if_present(figure).value_or("")).value_or(0));
  return finished;
}

int act_as_meter(Strings arguments) {
  const Usage usage = run_and_wait({arguments.begin() + 1, arguments.end()});
  // Not write_file, which would make the folder again if cubench was killed and its janitor has been.
  std::ofstream(arguments[0]) << usage.peak_memory;
  return end_likewise(usage.status);
}

Path metered_step(const Path& tool, const Path& scratch) {
  Path link = scratch / kStepsFolder / tool.filename() / tool.filename();
  if (fs::is_symlink(link)) return link;
  fs::create_directories(link.parent_path());
  fs::create_symlink(own_executable(), link);
  fs::create_symlink(tool, link.string() + kRealEnding);
  return link;
}

std::optional<int> act_as_step(const Path& called_as, Strings arguments) {
  // A step that was found on PATH knows only its name.
  const Path link =
      called_as.has_parent_path() ? called_as : find_program(called_as.string()).value_or(Path());
  if (link.parent_path().parent_path().filename() != kStepsFolder) return std::nullopt;
  const std::string given = quote_words(arguments);
  arguments.insert(arguments.begin(), fs::read_symlink(link.string() + kRealEnding).string());
  const Usage usage = run_and_wait(arguments);
  std::ofstream(formatted("{}.{}{}", link.parent_path().string(), getpid(), kUsageEnding))
      << usage.cpu.count() << ' ' << usage.peak_memory << ' ' << given;
  return end_likewise(usage.status);
}

std::vector<MeteredStep> metered_steps(const Path& scratch) {
  std::vector<MeteredStep> steps;
  for (const Path& file : list_folder(scratch / kStepsFolder)) {
    const Strings words = file.extension() == kUsageEnding ? split_words(read_file(file)) : Strings{};
    if (words.size() < 2) continue;
    steps.push_back({.tool = file.stem().stem().string(),
                     .arguments = {words.begin() + 2, words.end()},
                     .cpu = Seconds(to_number(words[0]).value_or(0)),
                     .peak_memory = to_number(words[1]).value_or(0)});
  }
  return steps;
}

}  // namespace cubench
