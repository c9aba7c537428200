#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/settings.hpp"
#include "store/run_folder.hpp"

namespace cubench {

void add_report_command(Options parent) {
  struct Given {
    std::string folder;
    SettingOptions settings;
    OutputOptions output;
  };
  const auto given = std::make_shared<Given>();
  Options options = parent.command("report", "Print a stored run's tables",
                                   {"cubench report", "cubench report out --format html > report.html",
                                    "cubench report out --format latex --section runtime --filter 'scan/*'",
                                    "cubench report out --baseline clang-22 --metric registers --sort value",
                                    "cubench report out --fail-on 'time>3%' --format junit"});
  options.text("DIR", "", given->folder, "The run folder (default: the latest under results/)");
  add_verdict_options(options, given->settings);
  add_output_options(options, given->output);
  add_filter_option(options, given->output);
  options.action([given] {
    Run run = load_run(given->folder.empty() ? latest_run() : Path(given->folder));
    run.plan.settings = overridden(run.plan.settings, given->settings);
    return print_report(run, given->output);
  });
}

}  // namespace cubench
