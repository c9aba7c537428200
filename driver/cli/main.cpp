#include "base/interrupt.hpp"
#include "base/progress.hpp"
#include "cli/commands.hpp"

namespace {

using namespace cubench;

void declare_commands(Options options) {
  add_report_command(options);
  add_compare_command(options);
  add_history_command(options);
  add_completion_command(options);
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  try {
    catch_interrupts();
    return static_cast<int>(run_command_line(argc, argv, declare_commands));
  } catch (const Error& error) {
    say(formatted("cubench: {}", error.what()));
    return static_cast<int>(error.status());
  } catch (const std::exception& error) {
    say(formatted("cubench: {}", error.what()));
    return static_cast<int>(Exit::unfinished);
  }
}
