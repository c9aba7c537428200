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
  std::vector<char*> words;
  for (size_t i = 1; i < arguments.size(); ++i) words.push_back(arguments[i].data());
  words.push_back(nullptr);
  pid_t tool = 0;
  if (const int error = posix_spawnp(&tool, words[0], nullptr, nullptr, words.data(), environ))
    cannot_finish("cannot start {}: {}", words[0], std::strerror(error));
  int status = 0;
  rusage usage{};
  while (wait4(tool, &status, 0, &usage) < 0 && errno == EINTR) continue;
  // Not write_file, which would make the folder again if cubench was killed and its janitor has been.
  std::ofstream(arguments[0]) << usage.ru_maxrss * 1024;
  if (WIFSIGNALED(status)) {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    std::raise(WTERMSIG(status));
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace cubench
