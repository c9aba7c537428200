#include "analyze/rounds.hpp"
#include "base/progress.hpp"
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
  bool cancel = false;
  SettingOptions settings;
  ClusterOptions cluster;
  MeasureOptions measuring;
  OutputOptions output;
};

Exit measure(const Given& given) {
  selection_of(given.output);
  const std::optional<SlurmOptions> slurm = slurm_options(given.cluster);
  Plan plan = load_plan(given.folder);
  const Descriptor lock = lock_run(given.folder);
  if (given.cancel) {
    say(formatted("Cancelled {}", counted(cancel_jobs(given.folder), "job")));
    return Exit::fine;
  }
  const Settings stored = std::exchange(plan.settings, overridden(plan.settings, given.settings));
  // Jobs that are out work by the stored settings and the trials so far.
  const bool picks_up = slurm && plan.settings == stored && !given.restart;
  refuse_other_jobs(given.folder, picks_up ? std::optional(Stage::measure) : std::nullopt);
  if (!is_built(given.folder))
    bad_input("the build of {} was cut short; the command that began it continues it", given.folder);
  baseline_index(plan);
  if (plan.settings.filters != stored.filters) {
    Run filtered = load_run(given.folder);
    filtered.plan = plan;
    check_filters(filtered);
  }
  if (plan.settings != stored) save_plan(given.folder, plan);
  if (given.restart) set_trials_aside(given.folder);
  const std::optional<Exit> status =
      measure_and_report(load_run(given.folder), given.measuring, slurm, given.output, false);
  if (status) finish_run(given.folder);
  return status.value_or(Exit::fine);
}

}  // namespace

void add_measure_command(Options parent) {
  const auto given = std::make_shared<Given>();
  Options options = parent.command("measure", "Run a built folder on this host; continues an interrupted one",
                                   {"cubench measure out", "out/cubench measure out --full --budget 5m",
                                    "cubench measure out --slurm --partition gpu --time 1:00:00"});
  options.text("DIR", "", given->folder, "The run folder");
  options.require("DIR");
  add_measuring_options(options, given->settings);
  add_verdict_options(options, given->settings);
  add_gpu_option(options, given->measuring);
  options.flag("--restart", given->restart, "Set the earlier trials aside, and begin again");
  add_cluster_options(options, given->cluster, "Measure in Slurm jobs, or pick up those that are out");
  options.flag("--cancel", given->cancel, "Cancel the run's Slurm jobs, and do nothing else");
  add_output_options(options, given->output);
  options.action([given] { return measure(*given); });
}

}  // namespace cubench
