#include <deque>

#include "base/diagnosis.hpp"
#include "base/error.hpp"
#include "base/pattern.hpp"
#include "compare/results.hpp"
#include "measure/program_output.hpp"
#include "measure/round.hpp"
#include "measure/trace.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

bool has_option(const Strings& words, const std::string& option) {
  return std::any_of(words.begin(), words.end(),
                     [&](const std::string& word) { return word.starts_with(option); });
}

// A round is one observation, so each case needs only a short turn.
void add_framework_flags(const Turn& turn, const Path& results, Strings& words) {
  if (turn.site->build.kind == ProgramKind::nvbench) {
    // Options that come before any --benchmark apply to all.
    Strings flags{"--json", results.string()};
    // Its --min-time is an error under some stopping criteria, which a program may set in its code.
    if (!has_option(words, "--timeout")) append(flags, {"--timeout", "0.25"});
    // By itself it takes every GPU, and only the first is reserved.
    if (!turn.site->benchmark.multi_gpu && !has(words, "-d") && !has_option(words, "--device"))
      append(flags, {"--devices", "0"});
    words.insert(words.end() - std::ssize(turn.site->benchmark.args), flags.begin(), flags.end());
    return;
  }
  static const Pattern special(R"([.*+?^$(){|\\\[])");
  Strings names;
  static const Pattern namesake(R"(( #\d+)+\z)");  // the number is cubench's
  for (const Slice& slice : turn.slices)
    names.push_back(special.replace(namesake.replace(slice.name, ""), R"(\\$&)"));
  if (!has_option(words, "--benchmark_min_time")) words.emplace_back("--benchmark_min_time=0.02");
  // std::regex, which Google Benchmark uses, cannot take a long expression.
  if (!names.empty() && join(names, "|").size() < 4000)
    words.push_back("--benchmark_filter=^(" + join(names, "|") + ")$");
  append(words, {"--benchmark_out=" + results.string(), "--benchmark_out_format=json"});
}

std::vector<CaseResult> framework_times(const Path& file) {
  std::vector<CaseResult> results;
  for (const Case& read : read_result_file(file).cases) {
    CaseResult& result = results.emplace_back(without_time(read.item, read.status, read.message));
    if (read.status != Status::ok) continue;
    result.timer = "program";
    result.time = Seconds(read.timing.time);
  }
  return results;
}

Strings names_of_cases(const std::vector<CaseResult>& results) {
  Strings names;
  names.reserve(results.size());
  for (const CaseResult& result : results) names.push_back(result.name);
  return names;
}

Trace read_trace(const Path& folder) {
  Strings files;
  for (const Path& file : list_folder(folder)) files.push_back(read_file(file));
  return parse_traces(files);
}

bool has_kernels(const Build& build) {
  return std::any_of(build.compiles.begin(), build.compiles.end(),
                     [](const Compile& compile) { return !compile.kernels.empty(); });
}

// One process of a program that is not on the harness.
class ProgramTurn {
 public:
  ProgramTurn(const Round& round, Turn& turn)
      : turn_(turn), benchmark_(turn.site->benchmark), command(round.command_for(turn)) {
    const ProgramKind kind = turn.site->build.kind;
    if (kind != ProgramKind::plain)
      add_framework_flags(turn, scratch_.path() / "results.json", command.words);
    // Google Benchmark knows nothing of CUDA, so its first round is watched for launches that fail.
    const bool is_watched = kind == ProgramKind::google_benchmark && turn.slices.empty();
    traced_ = round.use_tracer && benchmark_.trace && (kind == ProgramKind::plain || is_watched);
    if (!traced_) return;
    fs::create_directory(scratch_.path() / "trace");
    Environment& environment = command.environment;
    environment["CUBENCH_TRACE"] = (scratch_.path() / "trace").string();
    if (is_watched) environment["CUBENCH_TRACE_ERRORS_ONLY"] = "1";
    environment["CUDA_INJECTION64_PATH"] = turn.site->plain_name(kTracerFile);
    environment["LD_PRELOAD"] +=
        (environment["LD_PRELOAD"].empty() ? "" : ":") + turn.site->plain_name(kExitHookFile);
  }

  void take(const Round& round) {
    if (!benchmark_.compare_file.empty()) fs::remove(compared_file());
    command.timeout = round.command_for(turn_).timeout;
    const Finished finished = run_process(command);
    if (finished.ending == Ending::timed_out && Clock::now() >= round.deadline) throw OutOfTime{};
    turn_.trial.wall = finished.wall;
    turn_.trial.gpu = round.monitor.read();
    try {
      judge(finished);
    } catch (const Error& error) {  // in what the program wrote
      reject(Status::failed, replace_all(error.what(), scratch_.path().string() + "/", ""));
    }
  }

 private:
  [[nodiscard]] Path compared_file() const { return file_in_run(command.folder, benchmark_.compare_file); }

  void reject(Status status, const std::string& message) {
    turn_.trial.results = {without_time(kProcessCase, status, message)};
  }

  void judge(const Finished& finished) {
    const std::string output = finished.output + "\n" + finished.errors;
    const Trace trace = traced_ ? read_trace(scratch_.path() / "trace") : Trace{};
    turn_.trial.libraries = trace.libraries;
    const bool is_plain = turn_.site->build.kind == ProgramKind::plain;
    // A framework's table names cases, and its errors belong to single cases.
    Benchmark rules = benchmark_;
    if (!is_plain && !rules.fail) rules.fail = "";
    const Checked checked = finished.ending == Ending::exited ? check_output(rules, output) : Checked{};
    if (!trace.error.empty()) return reject(Status::failed, trace.error);
    if (checked.confessed) return reject(Status::wrong, checked.wrong);
    if (!finished.ok()) return reject(Status::failed, first_error(finished));
    if (!checked.wrong.empty()) return reject(Status::wrong, checked.wrong);
    if (is_plain && trace.launched_nothing && has_kernels(turn_.site->build) && benchmark_.launcher.empty()) {
      return reject(Status::failed, "it launched no kernel; does it need `args`, or `gpu = false`?");
    }
    if (!benchmark_.compare.empty()) turn_.output = chosen_output(benchmark_, output);
    if (!benchmark_.compare.empty() && turn_.output.empty()) {
      return reject(Status::wrong, formatted("its output does not match compare = '{}'", benchmark_.compare));
    }
    if (!benchmark_.compare_file.empty()) {
      if (!is_file(compared_file()) || fs::is_empty(compared_file()))
        return reject(Status::wrong, "it wrote nothing to " + benchmark_.compare_file);
      turn_.output += read_file(compared_file());
    }
    turn_.trial.unchecked = !checked.vouched && benchmark_.compare.empty() && benchmark_.compare_file.empty();
    add_times(finished, output, trace);
  }

  void add_times(const Finished& finished, const std::string& output, const Trace& trace) {
    std::vector<CaseResult>& results = turn_.trial.results;
    if (turn_.site->build.kind != ProgramKind::plain) {
      const Path file = scratch_.path() / "results.json";
      if (is_file(file) && !fs::is_empty(file)) results = framework_times(file);
      if (results.empty()) reject(Status::failed, "it ran no case; look at the filters in its `args`");
      return;
    }
    if (!benchmark_.time.empty()) results = own_times(benchmark_, output);
    if (!results.empty() && results[0].name == kProcessCase) return;
    const Strings own_names = names_of_cases(results);
    for (const CaseResult& traced : trace.results) {
      results.push_back(traced);
      if (has(own_names, traced.name)) results.back().name += " (kernel)";
    }
    const bool has_better = std::any_of(results.begin(), results.end(),
                                        [](const CaseResult& result) { return !result.secondary; });
    if (!trace.problem.empty()) {
      results.push_back(without_time(kAllKernelsCase, Status::skipped, trace.problem));
      results.back().secondary = true;
    }
    CaseResult& process = results.emplace_back(without_time(kProcessCase, Status::ok, ""));
    process.timer = "process";
    process.time = finished.wall;
    process.secondary = has_better;
  }

  Turn& turn_;
  const Benchmark& benchmark_;
  TempFolder scratch_;
  bool traced_ = false;

 public:
  Command command;
};

}  // namespace

void take_program_round(Round& round) {
  std::deque<ProgramTurn> turns;
  std::vector<Command*> commands;
  commands.reserve(round.turns.size());
  for (Turn& turn : round.turns) commands.push_back(&turns.emplace_back(round, turn).command);
  equalize_environments(commands);
  for (ProgramTurn& turn : turns) turn.take(round);
}

}  // namespace cubench
