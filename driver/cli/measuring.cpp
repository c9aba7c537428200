#include "cli/measuring.hpp"

#include "analyze/rounds.hpp"
#include "base/progress.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

void check_filters(const Run& run) {
  bool any = run.plan.settings.filters.empty();
  bool runnable = false;
  for (size_t benchmark = 0; benchmark < run.plan.benchmarks.size(); ++benchmark) {
    any = any || wants_measuring(run, benchmark);
    runnable = runnable || is_runnable(run, benchmark);
  }
  if (!any && runnable) {
    bad_input("--filter {} matches no case; `cubench list {}` shows them",
              join(run.plan.settings.filters, " "), run.folder.string());
  }
}

}  // namespace

void add_gpu_option(Options& options, MeasureOptions& given) {
  options.text("--gpus", "LIST", given.gpus,
               "Spread the benchmarks over these GPUs: 0,1,2, UUIDs or all (default: the first)");
}

std::optional<Exit> measure_and_report(const Run& run, const MeasureOptions& options,
                                       const std::optional<SlurmOptions>& slurm, const OutputOptions& output,
                                       bool gpu_optional) {
  check_filters(run);
  Hindrance hindrance;
  try {
    if (!slurm) {
      hindrance = measure_run(run, options);
    } else if (!measure_on_slurm(run, options.gpus, *slurm)) {
      say("The jobs go on. " + pick_up_advice(run.folder, Stage::measure));
      return std::nullopt;
    }
  } catch (const Error& error) {
    if (error.status() != Exit::bad_input) print_report(load_run(run.folder), output);
    throw;
  }
  const Exit status = print_report(load_run(run.folder), output);
  if (hindrance.reason.empty() || (hindrance.no_gpu && gpu_optional)) return status;
  cannot_finish("{}", hindrance.reason);
}

}  // namespace cubench
