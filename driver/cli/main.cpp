#include "base/interrupt.hpp"
#include "base/janitor.hpp"
#include "base/meter.hpp"
#include "base/process.hpp"
#include "base/progress.hpp"
#include "cli/commands.hpp"
#include "project/compiler_shim.hpp"
#include "slurm/shard.hpp"
#include "toolchain/environment.hpp"
#include "toolchain/libraries.hpp"
#include "toolchain/ptxas.hpp"

namespace {

using namespace cubench;

void declare_commands(Options options) {
  add_run_command(options);
  add_build_command(options);
  add_measure_command(options);
  add_report_command(options);
  add_compare_command(options);
  add_history_command(options);
  add_explain_command(options);
  add_bisect_command(options);
  add_toolchains_command(options);
  add_cache_command(options);
  add_list_command(options);
  add_doctor_command(options);
  add_init_command(options);
  add_completion_command(options);
}

// The loader reads LD_LIBRARY_PATH once, at the start. With stubs/ on it, cubench would load a stub driver.
void restart_without_stubs(Strings words) {
  if (!contains(variable("LD_LIBRARY_PATH"), "stubs") ||
      variable("LD_LIBRARY_PATH") == inherited_library_path())
    return;
  setenv("LD_LIBRARY_PATH", inherited_library_path().c_str(), 1);
  words[0] = own_executable().string();
  become(words);
}

int run_as(const Strings& words, int argc, char** argv) {
  const std::string name = Path(words.at(0)).filename().string();
  const Strings arguments(words.begin() + 1, words.end());
  if (name == kMeterName) return act_as_meter(arguments);
  if (const std::optional<int> status = act_as_step(words[0], arguments)) return *status;
  if (name == "ptxas") return stand_in_for_ptxas(arguments);
  if (const std::optional<int> status = stand_in_for_tool(name, arguments)) return *status;
  restart_without_stubs(words);
  const Janitor janitor;
  catch_interrupts();
  find_own_compiler();
  if (!arguments.empty() && arguments[0] == kTaskOption) {
    run_shard({arguments.begin() + 1, arguments.end()});
    return 0;
  }
  return static_cast<int>(run_command_line(argc, argv, declare_commands));
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  try {
    return run_as(Strings(argv, argv + argc), argc, argv);
  } catch (const Error& error) {
    say(formatted("cubench: {}", error.what()));
    return static_cast<int>(error.status());
  } catch (const std::exception& error) {
    say(formatted("cubench: {}", error.what()));
    return static_cast<int>(Exit::unfinished);
  }
}
