#include "measure/process_method.hpp"

#include "answers/differences.hpp"
#include "answers/program_output.hpp"
#include "answers/statements.hpp"
#include "base/diagnosis.hpp"
#include "base/error.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

Path compared_file(const ProgramRun& run) {
  return file_in_run(run.command.folder, run.benchmark().compare_file);
}

bool is_rejected(const Trial& trial) {
  return std::ranges::any_of(trial.results, [](const CaseResult& result) {
    return result.name == kProcessCase && result.status != Status::ok;
  });
}

// Fills in `compared`. Returns why that is not possible; "" if it is.
std::string choose_compared(ProgramRun& run) {
  const Benchmark& benchmark = run.benchmark();
  if (!benchmark.compare.empty()) {
    run.compared = chosen_output(benchmark, run.output);
    if (run.compared.empty()) return formatted("its output does not match compare = '{}'", benchmark.compare);
  }
  if (benchmark.compare_file.empty()) return "";
  if (!is_file(compared_file(run)) || fs::is_empty(compared_file(run)))
    return "it wrote nothing to " + benchmark.compare_file;
  run.compared += read_file(compared_file(run));
  return "";
}

}  // namespace

ProgramRun::ProgramRun(PendingTrial& its_trial, Tracing its_tracing)
    : pending(its_trial), tracing(its_tracing), command(pending.program->command) {
  if (tracing == Tracing::none) return;

  Environment& environment = command.environment;
  environment["CUBENCH_TRACE"] = trace_folder().string();
  if (tracing == Tracing::errors_only) environment["CUBENCH_TRACE_ERRORS_ONLY"] = "1";
  environment["CUDA_INJECTION64_PATH"] = pending.program->plain_name(kTracerFile);
  add_preload(environment, pending.program->plain_name(kExitHookFile));
}

bool ProgramRun::is_rejected() const {
  return cubench::is_rejected(pending.trial);
}

void ProgramRun::reject(Status status, const std::string& message) const {
  pending.trial.unchecked = pending.trial.agrees = false;  // it has no answer left to doubt
  pending.trial.results = {
      without_time(kProcessCase, status, replace_all(message, scratch.path().string() + "/", ""))};
}

void ProcessMethod::take(Round& round) {
  bool is_first = true;
  for (const Tracing tracing : processes_for(round)) {
    std::deque<ProgramRun> runs;
    std::vector<Command*> commands;
    for (PendingTrial& pending : round.trials) {
      if (is_rejected(pending.trial)) continue;
      prepare(runs.emplace_back(pending, tracing));
      commands.push_back(&runs.back().command);
    }
    equalize_environments(commands);
    run_all(runs, round, [&](ProgramRun& run, std::optional<Clock::time_point> stop) {
      execute(run, round, is_first, stop);
    });
    if (std::exchange(is_first, false)) compare_with_baseline(runs, round);
  }
}

void ProcessMethod::run_all(std::deque<ProgramRun>& runs, const Round& /*round*/,
                            const Execute& execute) const {
  for (ProgramRun& run : runs) execute(run, std::nullopt);
}

void ProcessMethod::execute(ProgramRun& run, const Round& round, bool is_first,
                            std::optional<Clock::time_point> stop) const {
  if (!run.benchmark().compare_file.empty()) fs::remove(compared_file(run));
  if (run.tracing != Tracing::none) {
    fs::remove_all(run.trace_folder());
    const std::string stopping =
        stop ? formatted("stop {}\n", Seconds(stop->time_since_epoch()).count()) : "";
    write_file(run.trace_folder() / "orders", run.orders + stopping);
  }
  const Clock::time_point deadline =
      stop ? *stop + std::chrono::duration_cast<Clock::duration>(kTimeToStop) : round.deadline;
  Command command = run.command;
  command.timeout = std::min<Seconds>(command.timeout, deadline - Clock::now());
  run.finished = run_process(command);
  try {
    if (run.tracing != Tracing::none) run.trace = read_trace(run.trace_folder());
    const bool is_cut_off = run.finished.ending == Ending::timed_out && Clock::now() >= deadline;
    if (is_cut_off && (!run.trace.is_partial || run.trace.kernels.empty())) throw OutOfTime{};
    judge(run, round, is_first);
  } catch (const Error& error) {  // in what the program wrote
    run.reject(Status::failed, error.what());
  }
}

void ProcessMethod::judge(ProgramRun& run, const Round& round, bool is_first) const {
  Trial& trial = run.pending.trial;
  trial.wall += run.finished.wall;
  trial.gpu = round.monitor.read();
  run.output = plain_text(run.finished.output + "\n" + run.finished.errors);

  append(trial.libraries, run.trace.libraries);

  const Benchmark& benchmark = run.benchmark();
  const bool has_own_words = !benchmark.pass.empty() || benchmark.fail;
  const Checked checked = run.finished.ending == Ending::exited
                              ? check_output(benchmark, has_own_words ? run.output : own_output(run))
                              : Checked{};
  if (!run.trace.error.empty()) return run.reject(Status::failed, run.trace.error);
  if (run.trace.is_partial) {
    trial.unchecked = true;
    return read_times(run);
  }
  if (checked.confessed) return run.reject(Status::wrong, checked.wrong);
  if (!run.finished.ok()) return run.reject(Status::failed, first_error(run.finished));
  if (!checked.wrong.empty()) return run.reject(Status::wrong, checked.wrong);
  if (is_first) {
    if (const std::string missing = choose_compared(run); !missing.empty())
      return run.reject(Status::wrong, missing);
    trial.unchecked = !checked.vouched && run.compared.empty();
  }
  read_times(run);
}

std::string ProcessMethod::comparable_output(const ProgramRun& run) const {
  return run.pending.program->without_own_paths(
      replace_all(own_output(run), run.scratch.path().string(), ""));
}

std::string ProcessMethod::why_wrong(const ProgramRun& baseline, const ProgramRun& run) const {
  std::string wrong = output_difference(baseline.compared, run.compared, run.benchmark().tolerance);
  if (!wrong.empty() || run.benchmark().fail == "") return wrong;
  const std::string wanted = comparable_output(baseline);
  const std::string output = comparable_output(run);
  return output != wanted ? why_worse(statements_in(wanted), statements_in(output)) : "";
}

void ProcessMethod::compare_with_baseline(const std::deque<ProgramRun>& runs, const Round& round) {
  if (std::ranges::any_of(runs, [](const ProgramRun& run) { return run.trace.is_partial; })) return;
  const ProgramRun* baseline = nullptr;
  std::vector<const ProgramRun*> others;
  for (const ProgramRun& run : runs) {
    if (run.is_rejected()) continue;
    if (run.pending.program == round.baseline) baseline = &run;
    if (run.pending.program != round.baseline) others.push_back(&run);
  }
  if (baseline == nullptr) {
    for (const ProgramRun* run : others)
      run->pending.trial.unchecked = run->pending.trial.unchecked || !run->compared.empty();
    return;
  }

  // No variant is called wrong on the word of a baseline that replay may have disturbed.
  PendingTrial undisturbed{round.baseline, {}};
  std::optional<ProgramRun> again;
  const auto seems_wrong = [&](const ProgramRun* run) { return !why_wrong(*baseline, *run).empty(); };
  if (baseline->pending.trial.held && std::ranges::any_of(others, seems_wrong)) {
    execute(again.emplace(undisturbed, baseline->tracing), round, true, std::nullopt);
    baseline->pending.trial.wall += again->finished.wall;
    if (!again->is_rejected()) baseline = &*again;
  }

  const std::string wanted = comparable_output(*baseline);
  for (const ProgramRun* run : others) {
    if (const std::string wrong = why_wrong(*baseline, *run); !wrong.empty()) {
      run->reject(Status::wrong, wrong);
    } else if (run->compared.empty()) {  // `compare` says which part of the output matters
      run->pending.trial.differences =
          differing_lines(wanted, earlier_baseline_output_, comparable_output(*run));
    }
  }
  earlier_baseline_output_ = wanted;
}

}  // namespace cubench
