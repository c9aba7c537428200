#include "cli/measuring.hpp"

#include "analyze/rounds.hpp"
#include "base/progress.hpp"
#include "store/run_folder.hpp"

namespace cubench {

void check_filters(const Run& run) {
  const Strings idle = idle_filters(run);
  if (idle.empty()) return;
  Strings cases;
  for (const Trial& trial : run.trials) {
    for (const CaseResult& result : trial.results) append_new(cases, result.name);
  }
  const bool is_listed = std::ranges::any_of(run.builds, &Build::lists_cases);
  bad_input("--filter {} matches no case{}; {}", join(idle, " "), did_you_mean(idle[0], cases),
            is_listed || cases.empty() ? formatted("`cubench list {}` shows them", run.folder.string())
                                       : "there are: " + shortened(join(cases, ", "), 400));
}

void add_gpu_option(Options& options, MeasureOptions& given) {
  options.text("--gpus", "LIST", given.gpus,
               "Spread the benchmarks over these GPUs: 0,1,2, UUIDs or all (default: the first)");
}

std::optional<Exit> measure_and_report(const Run& run, const MeasureOptions& options,
                                       const std::optional<SlurmOptions>& slurm, const OutputOptions& output,
                                       bool gpu_optional) {
  check_filters(run);
  Shortfall shortfall;
  try {
    if (!slurm) {
      shortfall = measure_run(run, options);
    } else if (!measure_on_slurm(run, options.gpus, *slurm)) {
      say("The jobs go on. " + pick_up_advice(run.folder, Stage::measure));
      return std::nullopt;
    }
  } catch (const Error& error) {
    if (error.status() != Exit::bad_input) print_report(load_run(run.folder), output);
    throw;
  }
  // A program that lists no cases has only now shown which it has.
  const Run measured = load_run(run.folder);
  check_filters(measured);
  const Exit status = print_report(measured, output);
  if (shortfall.reason.empty() || (shortfall.no_gpu && gpu_optional)) return status;
  cannot_finish("{}", shortfall.reason);
}

}  // namespace cubench
