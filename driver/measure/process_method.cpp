#include "measure/process_method.hpp"

#include "answers/differences.hpp"
#include "answers/program_output.hpp"
#include "answers/statements.hpp"
#include "base/diagnosis.hpp"
#include "base/error.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

Trace read_trace(const Path& folder) {
  Strings files;
  for (const Path& file : list_folder(folder)) files.push_back(read_file(file));
  return parse_traces(files);
}

Path compared_file(const ProgramRun& run) {
  return file_in_run(run.command.folder, run.benchmark().compare_file);
}

bool is_rejected(const Trial& trial) {
  return trial.results.size() == 1 && trial.results[0].name == kProcessCase &&
         trial.results[0].status != Status::ok;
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
  fs::create_directory(scratch.path() / "trace");
  Environment& environment = command.environment;
  environment["CUBENCH_TRACE"] = (scratch.path() / "trace").string();
  if (tracing == Tracing::errors_only) environment["CUBENCH_TRACE_ERRORS_ONLY"] = "1";
  environment["CUDA_INJECTION64_PATH"] = pending.program->plain_name(kTracerFile);
  add_preload(environment, pending.program->plain_name(kExitHookFile));
}

void ProgramRun::reject(Status status, const std::string& message) const {
  pending.trial.unchecked = false;  // it has no answer left to doubt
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
    for (ProgramRun& run : runs) {
      if (!run.benchmark().compare_file.empty()) fs::remove(compared_file(run));
      run.command.timeout = std::min<Seconds>(run.command.timeout, round.deadline - Clock::now());
      run.finished = run_process(run.command);
      if (run.finished.ending == Ending::timed_out && Clock::now() >= round.deadline) throw OutOfTime{};
      try {
        judge(run, round, is_first);
      } catch (const Error& error) {  // in what the program wrote
        run.reject(Status::failed, error.what());
      }
    }
    if (std::exchange(is_first, false)) compare_with_baseline(runs, round);
  }
}

void ProcessMethod::judge(ProgramRun& run, const Round& round, bool is_first) const {
  Trial& trial = run.pending.trial;
  trial.wall += run.finished.wall;
  trial.gpu = round.monitor.read();
  run.output = plain_text(run.finished.output + "\n" + run.finished.errors);
  if (run.tracing != Tracing::none) run.trace = read_trace(run.scratch.path() / "trace");
  append(trial.libraries, run.trace.libraries);

  const Benchmark& benchmark = run.benchmark();
  const bool has_own_words = !benchmark.pass.empty() || benchmark.fail;
  const Checked checked = run.finished.ending == Ending::exited
                              ? check_output(benchmark, has_own_words ? run.output : own_output(run))
                              : Checked{};
  if (!run.trace.error.empty()) return run.reject(Status::failed, run.trace.error);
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

void ProcessMethod::compare_with_baseline(const std::deque<ProgramRun>& runs, const Round& round) {
  const auto baseline = std::ranges::find_if(runs, [&](const ProgramRun& run) {
    return run.pending.program == round.baseline && !is_rejected(run.pending.trial);
  });
  const auto comparable_output = [&](const ProgramRun& run) {
    return run.pending.program->without_own_paths(
        replace_all(own_output(run), run.scratch.path().string(), ""));
  };
  const std::string wanted = baseline != runs.end() ? comparable_output(*baseline) : "";
  const std::vector<Statement> wanted_statements = statements_in(wanted);
  for (const ProgramRun& run : runs) {
    Trial& trial = run.pending.trial;
    if (is_rejected(trial) || run.pending.program == round.baseline) continue;
    if (baseline == runs.end()) {
      trial.unchecked = trial.unchecked || !run.compared.empty();
      continue;
    }
    const std::string output = comparable_output(run);
    std::string wrong = output_difference(baseline->compared, run.compared, run.benchmark().tolerance);
    const bool judges_words = run.benchmark().fail != "";
    if (wrong.empty() && judges_words && output != wanted)
      wrong = why_worse(wanted_statements, statements_in(output));
    if (!wrong.empty()) run.reject(Status::wrong, wrong);
    // `compare` says which part of the output matters.
    if (wrong.empty() && run.compared.empty())
      trial.differences = differing_lines(wanted, earlier_baseline_output_, output);
  }
  if (baseline != runs.end()) earlier_baseline_output_ = wanted;
}

}  // namespace cubench
