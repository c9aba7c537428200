#include "measure/program_method.hpp"

#include <set>

#include "answers/program_output.hpp"
#include "measure/traced_round.hpp"

namespace cubench {
namespace {

bool has_kernels(const Build& build) {
  return std::any_of(build.compiles.begin(), build.compiles.end(),
                     [](const Compile& compile) { return !compile.kernels.empty(); });
}

bool needs_trace(const Round& round) {
  const Strings& open = round.trials[0].cases;
  return open.empty() || std::ranges::any_of(round.history, [&](const CaseRounds& rounds) {
           const auto is_open = [&](const PendingTrial& pending) { return has(pending.cases, rounds.name); };
           return rounds.role != Role::printed && rounds.role != Role::process &&
                  std::ranges::any_of(round.trials, is_open);
         });
}

void add_traced_times(const Trace& trace, std::vector<CaseResult>& results) {
  std::set<std::string> printed;
  for (const CaseResult& result : results) printed.insert(result.name);
  for (const CaseResult& traced : trace.results) {
    results.push_back(traced);
    if (printed.contains(traced.name)) results.back().name += kKernelSuffix;
  }
  if (trace.problem.empty()) return;
  results.push_back(without_time(kAllKernelsCase, Status::skipped, trace.problem));
  results.back().secondary = true;
}

void add_wall_time(Seconds wall, std::vector<CaseResult>& results) {
  const bool has_better = !std::ranges::all_of(results, &CaseResult::secondary);
  CaseResult& process = results.emplace_back(without_time(kProcessCase, Status::ok, ""));
  process.timer = "process";
  process.time = wall;
  process.secondary = has_better;
}

class ProgramMethod : public ProcessMethod {
  // Tracing slows each launch, so a program that times itself does that in a process of its own.
  [[nodiscard]] std::vector<Tracing> processes_for(const Round& round) const override {
    const Benchmark& benchmark = round.trials[0].program->benchmark;
    if (!round.has_tracer || !benchmark.trace) return {Tracing::none};
    if (benchmark.time.empty()) return {Tracing::full};
    return needs_trace(round) ? std::vector{Tracing::none, Tracing::full} : std::vector{Tracing::none};
  }

  void run_all(std::deque<ProgramRun>& runs, const Round& round, const Execute& execute) const override {
    if (runs.empty() || runs[0].tracing == Tracing::none) return ProcessMethod::run_all(runs, round, execute);
    take_traced_round(runs, round, execute);
  }

  void read_times(ProgramRun& run) const override {
    const Benchmark& benchmark = run.benchmark();
    std::vector<CaseResult>& results = run.pending.trial.results;
    if (run.trace.launched_nothing && has_kernels(run.pending.program->build) && benchmark.launcher.empty())
      return run.reject(Status::failed, "it launched no kernel; does it need `args`, or `gpu = false`?");
    const bool is_timed_already = !results.empty();
    if (!is_timed_already && !benchmark.time.empty()) {
      results = own_times(benchmark, run.output);
      if (results[0].name == kProcessCase) return;
    }
    add_traced_times(run.trace, results);
    if (!is_timed_already) add_wall_time(run.finished.wall, results);
    std::ranges::stable_partition(results,
                                  [](const CaseResult& result) { return result.name != kProcessCase; });
  }
};

}  // namespace

std::unique_ptr<Method> program_method() {
  return std::make_unique<ProgramMethod>();
}

}  // namespace cubench
