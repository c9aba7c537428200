#include "measure/framework_method.hpp"

#include "base/pattern.hpp"
#include "compare/results.hpp"
#include "measure/process_method.hpp"

namespace cubench {
namespace {

bool has_option(const Strings& words, const std::string& option) {
  return std::any_of(words.begin(), words.end(),
                     [&](const std::string& word) { return word.starts_with(option); });
}

class FrameworkMethod : public ProcessMethod {
 protected:
  static Path result_file(const ProgramRun& run) { return run.scratch.path() / "results.json"; }

  // The framework's own lines name cases, and its errors belong to single cases.
  [[nodiscard]] std::string own_output(const ProgramRun& run) const override {
    static const Pattern frameworks(
        R"(\A(?:[|#*]|(?:Run|Pass|Warn|Fail|Skip): |Running |Run on |Load Average|Benchmark\s|\d{4}-\d\d-\d\dT)|ERROR OCCURRED|SKIPPED|\d (?:[num]?s)\s+\S+ (?:[num]?s)\s|\d %\s+\S+ %)");
    Strings lines = split(run.output, '\n');
    std::erase_if(
        lines, [](const std::string& line) { return frameworks.found_in(line) || line.starts_with("--"); });
    return join(lines, "\n");
  }

  void read_times(ProgramRun& run) const override {
    if (run.tracing != Tracing::none) return;
    std::vector<CaseResult>& results = run.pending.trial.results;
    const bool has_file = is_file(result_file(run)) && !fs::is_empty(result_file(run));
    for (const Case& read : has_file ? read_result_file(result_file(run)).cases : std::vector<Case>{}) {
      CaseResult& result = results.emplace_back(without_time(read.item, read.status, read.message));
      if (read.status != Status::ok) continue;
      result.timer = "program";
      result.time = Seconds(read.timing.time);
    }
    if (results.empty()) run.reject(Status::failed, "it ran no case; look at the filters in its `args`");
  }
};

class GoogleBenchmarkMethod : public FrameworkMethod {
  // It knows nothing of CUDA, so its first round has one more process, which is watched for launches that
  // fail.
  [[nodiscard]] std::vector<Tracing> processes_for(const Round& round) const override {
    const PendingTrial& first = round.trials[0];
    const bool is_watched = round.has_tracer && first.program->benchmark.trace && first.cases.empty();
    return is_watched ? std::vector{Tracing::none, Tracing::errors_only} : std::vector{Tracing::none};
  }

  void prepare(ProgramRun& run) const override {
    constexpr size_t kLongestFilter = 4000;  // that std::regex, which it uses, can take
    static const Pattern special(R"([.*+?^$(){|\\\[])");
    static const Pattern namesake(R"(( #\d+)+\z)");  // the number is cubench's
    Strings names;
    for (const std::string& name : run.pending.cases)
      names.push_back(special.replace(namesake.replace(name, ""), R"(\\$&)"));
    Strings& words = run.command.words;
    if (!has_option(words, "--benchmark_min_time")) words.emplace_back("--benchmark_min_time=0.02");
    if (!names.empty() && join(names, "|").size() < kLongestFilter)
      words.push_back("--benchmark_filter=^(" + join(names, "|") + ")$");
    append(words, {"--benchmark_out=" + result_file(run).string(), "--benchmark_out_format=json"});
  }
};

class NvbenchMethod : public FrameworkMethod {
  [[nodiscard]] std::vector<Tracing> processes_for(const Round& /*round*/) const override {
    return {Tracing::none};
  }

  void prepare(ProgramRun& run) const override {
    Strings& words = run.command.words;
    Strings flags{"--json", result_file(run).string()};
    // Its --min-time is an error under some stopping criteria, which a program may set in its code.
    if (!has_option(words, "--timeout")) append(flags, {"--timeout", "0.25"});
    // By itself it takes every GPU, and only the first is reserved.
    if (!run.benchmark().multi_gpu && !has(words, "-d") && !has_option(words, "--device"))
      append(flags, {"--devices", "0"});
    // Options that come before any --benchmark apply to all.
    words.insert(words.end() - std::ssize(run.benchmark().args), flags.begin(), flags.end());
  }
};

}  // namespace

std::unique_ptr<Method> google_benchmark_method() {
  return std::make_unique<GoogleBenchmarkMethod>();
}

std::unique_ptr<Method> nvbench_method() {
  return std::make_unique<NvbenchMethod>();
}

}  // namespace cubench
