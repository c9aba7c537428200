#include "analyze/rounds.hpp"
#include "cli/commands.hpp"
#include "cli/measuring.hpp"
#include "cli/settings.hpp"
#include "pipeline/claim.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

struct Given {
  std::string folder;
  bool restart = false;
  SettingOptions settings;
  MeasureOptions measuring;
  OutputOptions output;
};

Exit measure(const Given& given) {
  selection_of(given.output);
  Plan plan = load_plan(given.folder);
  const Descriptor lock = lock_run(given.folder);
  if (!is_built(given.folder))
    bad_input("the build of {} was cut short; the command that began it continues it", given.folder);
  const Settings stored = std::exchange(plan.settings, overridden(plan.settings, given.settings));
  baseline_index(plan);
  if (plan.settings != stored) save_plan(given.folder, plan);
  if (given.restart) set_trials_aside(given.folder);
  return measure_and_report(load_run(given.folder), given.measuring, given.output, false);
}

}  // namespace

void add_measure_command(Options parent) {
  const auto given = std::make_shared<Given>();
  Options options = parent.command("measure", "Run a built folder on this host; continues an interrupted one",
                                   {"cubench measure out", "out/cubench measure out --full --budget 5m"});
  options.text("DIR", "", given->folder, "The run folder");
  options.require("DIR");
  add_measuring_options(options, given->settings);
  add_verdict_options(options, given->settings);
  add_gpu_option(options, given->measuring);
  options.flag("--restart", given->restart, "Set the earlier trials aside, and begin again");
  add_output_options(options, given->output);
  options.action([given] { return measure(*given); });
}

}  // namespace cubench
