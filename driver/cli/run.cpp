// `run` and `build`, which differ only in whether they go on to measure.
#include <cstdio>

#include "base/progress.hpp"
#include "cli/building.hpp"
#include "cli/commands.hpp"
#include "cli/measuring.hpp"
#include "measure/machine.hpp"
#include "pipeline/claim.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

struct Given {
  BuildingOptions building;
  SettingOptions settings;
  MeasureOptions measuring;
  ClusterOptions cluster;
  OutputOptions output;
};

// Returns false if it detached from Slurm.
bool build(const Planned& planned, const Path& folder, BuildOptions options, const Given& given,
           const std::optional<SlurmOptions>& slurm) {
  if (!slurm) {
    options.cut_short = [&](const Run& run) { print_report(run, given.output); };
    build_run(planned, folder, options);
    return true;
  }
  if (!given.building.jobs) options.jobs = 0;  // this host's cores say nothing of a node's
  if (build_on_slurm(planned.plan, folder, options, *slurm)) return true;
  say("The jobs go on. " + pick_up_advice(folder, Stage::build));
  return false;
}

Exit build_then(const Given& given, bool measure) {
  const Config config = requested_config(given.building, given.settings);
  selection_of(given.output);
  const std::optional<SlurmOptions> slurm = slurm_options(given.cluster);
  const Planned planned = make_plan(config);
  if (given.building.dry_run) {
    std::fputs(describe_plan(planned).c_str(), stdout);
    return Exit::fine;
  }
  const Claim claim(given.building.folder, planned.plan, [&](const Path& folder) {
    const Run earlier = load_run(folder);
    return !slurm && !stage_on_slurm(folder) && (measure || earlier.trials.empty()) &&
           was_begun_here(earlier);
  });
  refuse_other_jobs(claim.folder(),
                    slurm ? std::optional(measure ? Stage::measure : Stage::build) : std::nullopt);
  // `run` builds here, since GPU nodes often have no compilers, but not under jobs that run its programs.
  if (stage_on_slurm(claim.folder()) != Stage::measure &&
      !build(planned, claim.folder(), build_options(given.building, config), given,
             measure ? std::nullopt : slurm))
    return Exit::fine;
  const Run run = load_run(claim.folder());
  if (given.building.folder.empty()) say(formatted("The run is in {}", claim.folder().string()));
  check_filters(run);
  const std::optional<Exit> status = measure
                                         ? measure_and_report(run, given.measuring, slurm, given.output, true)
                                         : print_report(run, given.output);
  if (status) finish_run(claim.folder());
  return status.value_or(Exit::fine);
}

void add_options(Options& options, bool measure) {
  const auto given = std::make_shared<Given>();
  add_building_options(options, given->building);
  add_measuring_options(options, given->settings);
  add_verdict_options(options, given->settings);
  if (measure) add_gpu_option(options, given->measuring);
  add_cluster_options(options, given->cluster,
                      measure ? "Build here, and measure in Slurm jobs" : "Build in Slurm jobs");
  add_output_options(options, given->output);
  options.action([given, measure] { return build_then(*given, measure); });
}

}  // namespace

void add_run_command(Options parent) {
  Options options =
      parent.command("run", "Build, measure and report",
                     {"cubench run", "cubench run app/ --args '4096 100'",
                      "cubench run scan kmeans -t nvcc-12.9 -t nvcc-13.0",
                      "cubench run my.cu -t nvcc -t 'fast=nvcc --use_fast_math' -t clang-22+cuda-12.9"});
  add_options(options, true);
}

void add_build_command(Options parent) {
  Options options = parent.command("build", "Compile and inspect into a run folder; needs no GPU",
                                   {"cubench build cubench.toml --arch sm_90 -o out",
                                    "cubench build . --rev main --rev . --fail-on 'stack>0'",
                                    "cubench build build/compile_commands.json --sources 'src/attn/*'",
                                    "cubench build my.cu -t nvcc -t clang --fail-on 'spill_stores>0'"});
  add_options(options, false);
}

}  // namespace cubench
