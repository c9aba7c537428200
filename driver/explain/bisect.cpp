#include "explain/bisect.hpp"

#include "analyze/gates.hpp"
#include "analyze/tabulate.hpp"
#include "base/progress.hpp"
#include "measure/measure.hpp"
#include "pipeline/claim.hpp"
#include "pipeline/evaluation.hpp"
#include "project/checkout.hpp"
#include "report/escape.hpp"
#include "report/items.hpp"
#include "report/wording.hpp"
#include "store/run_folder.hpp"
#include "toolchain/flags.hpp"

namespace cubench {
namespace {

struct Outcome {
  std::string name;  // of the last variant
  GateOutcome outcome = GateOutcome::passed;
  Strings reasons{};
  bool builds = true;
};

// "" if every build went well.
std::string build_error(const Run& run) {
  const auto failed =
      std::ranges::find_if(run.builds, [](const Build& build) { return !build.error.empty(); });
  return failed != run.builds.end() ? failed->error : "";
}

// A program that crashes gives no right answer either.
Strings wrong_answers(const Table& table) {
  Strings lines;
  for (const Row& row : table.rows) {
    if (row.metric == "time" && row.variant != table.baseline && is_broken(row))
      lines.push_back(
          formatted("{} {} is {}: {}", row.benchmark, row.item, name_of(row.verdict), note_text(row)));
  }
  return lines;
}

class Bisector {
 public:
  Bisector(Config config, const BuildOptions& options, Symptom symptom)
      : config_(std::move(config)),
        options_(options),
        symptom_(symptom),
        measures_(symptom == Symptom::wrong_answer) {
    config_.settings.baseline.clear();
    for (const Rule& rule : parse_rules(config_.settings.rules())) {
      measures_ = measures_ || rule.metric->section == Section::runtime;
      times_compiles_ = times_compiles_ ||
                        (rule.metric->section == Section::compile && rule.metric->tested != Tested::never);
    }
    // Compile times get a verdict only side by side, and over enough rounds.
    options_.rounds = options_.rounds.value_or(times_compiles_ ? 15 : 1);
    options_.use_cache = !times_compiles_;
    options_.link = measures_ || times_compiles_ || symptom == Symptom::build_failure;
  }

  // The list is searched in order, not by halves: a fault may come and go between releases.
  Bisection toolchains() {
    std::optional<VariantSpec> baseline;
    std::string last_good;
    for (const VariantSpec& variant : config_.variants) {
      const Outcome outcome = baseline ? test({*baseline, variant}) : test({variant});
      if (outcome.outcome == GateOutcome::tripped) {
        return found(formatted("First to trip: {}{}", outcome.name,
                               baseline ? " (last that does not: " + last_good + ")"
                                        : " (it is the first that builds)"),
                     outcome);
      }
      if (baseline ? outcome.outcome == GateOutcome::passed : outcome.builds) last_good = outcome.name;
      if (!baseline && outcome.builds) baseline = variant;
    }
    return {log_ + "No toolchain that could be checked trips the rule.\n", Exit::regression};
  }

  // By halves, as git bisect does, and each commit against the older revision. One that cannot be checked is
  // passed over.
  Bisection commits() {
    const Benchmark& benchmark = config_.benchmarks.at(0);
    VariantSpec good = config_.variants[0];
    good.name.clear();
    Strings commits = commits_between(benchmark, good.rev, config_.variants[1].rev);
    const auto test_commit = [&](const std::string& commit) {
      VariantSpec later = good;
      later.rev = commit;
      return test({good, later}, describe_commit(benchmark, commit));
    };
    const Outcome start = test({good}, describe_commit(benchmark, good.rev));
    if (!start.builds)
      return {log_ + "The older revision does not build; name one that does.\n", Exit::regression};
    Outcome culprit = test_commit(commits.back());
    if (culprit.outcome != GateOutcome::tripped)
      return {log_ + "The newer revision does not trip the rule.\n", Exit::regression};
    commits.pop_back();
    Strings passed_over;  // those that lie among `commits`, or just beside them
    const Strings all = commits;
    const auto position = [&](const std::string& commit) { return std::ranges::find(all, commit); };
    while (!commits.empty()) {
      const auto middle = commits.begin() + (std::ssize(commits) / 2);
      const std::string& commit = *position(*middle);  // it outlasts `commits`
      const Outcome outcome = test_commit(commit);
      if (outcome.outcome == GateOutcome::unchecked) {
        passed_over.push_back(commit);
        commits.erase(middle);
        continue;
      }
      const bool trips = outcome.outcome == GateOutcome::tripped;
      if (trips) culprit = outcome;
      commits = trips ? Strings(commits.begin(), middle) : Strings(middle + 1, commits.end());
      std::erase_if(passed_over,
                    [&](const std::string& other) { return (position(other) > position(commit)) == trips; });
    }
    return found("First to trip: " + culprit.name +
                     (passed_over.empty()
                          ? ""
                          : formatted(" (or one before it that was skipped: {})", join(passed_over, ", "))),
                 culprit);
  }

  // One flag alone if any will do; else a set from which none can be taken.
  Bisection flags() {
    std::vector<Strings> kept;
    for (const Flag& flag : parse_flags(config_.variants[0].flags, Origin::variant, fs::current_path()))
      kept.push_back(nvcc_spelling(flag));
    if (kept.empty())
      bad_input(
          "bisect needs several -t, or one with flags, such as -t 'nvcc --use_fast_math -maxrregcount=32'");
    Outcome best = test_flags(kept);
    if (best.outcome != GateOutcome::tripped)
      return {log_ + "All the flags together do not trip the rule.\n", Exit::regression};
    const auto narrow_to = [&](const std::vector<Strings>& fewer) {
      const Outcome outcome = test_flags(fewer);
      if (outcome.outcome == GateOutcome::tripped) std::tie(kept, best) = std::pair(fewer, outcome);
      return outcome.outcome == GateOutcome::tripped;
    };
    for (size_t i = 0; i < kept.size() && kept.size() > 1; ++i) narrow_to({kept[i]});
    for (size_t i = 0; i < kept.size() && kept.size() > 2;) {
      std::vector<Strings> fewer = kept;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
      i = narrow_to(fewer) ? 0 : i + 1;
    }
    return found((kept.size() <= 2 ? "Smallest set of flags that trips: "
                                   : "Flags that trip, of which none can be left out: ") +
                     quote_words(flattened(kept)),
                 best);
  }

 private:
  static Strings flattened(const std::vector<Strings>& flags) {
    Strings words;
    for (const Strings& flag : flags) append(words, flag);
    return words;
  }

  Outcome test_flags(const std::vector<Strings>& flags) {
    VariantSpec bare = config_.variants[0];
    bare.name.clear();
    bare.flags.clear();
    VariantSpec flagged = bare;
    flagged.flags = flattened(flags);
    return test({bare, flagged});
  }

  // `name` stands for the last variant's own.
  Outcome test(std::vector<VariantSpec> variants, const std::string& name = "") {
    Config config = config_;
    config.variants = std::move(variants);
    const TempFolder folder;
    const auto both_build = [](const Run& run, size_t /*variant*/) { return build_error(run).empty(); };
    const Evaluation evaluation =
        evaluate(make_plan(config), folder.path(),
                 {.building = options_, .measures = measures_, .is_worth_measuring = both_build});
    if (!evaluation.shortfall.reason.empty()) cannot_finish("{}", evaluation.shortfall.reason);
    const Run& run = evaluation.built;
    Outcome result{name.empty() ? run.plan.variants.back().name : name};
    if (const std::string error = build_error(run); !error.empty())
      result = {.name = result.name,
                .outcome = symptom_ == Symptom::build_failure ? GateOutcome::tripped : GateOutcome::unchecked,
                .reasons = {"it does not build: " + error},
                .builds = false};
    for (const Gate& gate : result.builds ? evaluation.table.gates : std::vector<Gate>{}) {
      if (gate.outcome != GateOutcome::passed && result.outcome != GateOutcome::tripped)
        result = {result.name, gate.outcome, gate_lines(gate)};
    }
    if (const Strings wrong = wrong_answers(evaluation.table);
        symptom_ == Symptom::wrong_answer && !wrong.empty())
      result = {result.name, GateOutcome::tripped, wrong};
    const bool is_baseline = result.builds && run.plan.variants.size() == 1;
    const std::string word = result.outcome == GateOutcome::tripped  ? "trips"
                             : is_baseline                           ? "baseline"
                             : result.outcome == GateOutcome::passed ? "passes"
                                                                     : "skipped: " + result.reasons.at(0);
    log_ += printable(formatted("{}: {}", result.name, word)) + "\n";
    progress_.show(result.name + ": " + word, std::nullopt);
    return result;
  }

  [[nodiscard]] Bisection found(const std::string& verdict, const Outcome& outcome) const {
    std::string text = log_ + printable(verdict) + "\n";
    for (const std::string& reason : outcome.reasons) text += "  " + printable(reason) + "\n";
    return {text, Exit::fine};
  }

  Config config_;
  BuildOptions options_;
  Symptom symptom_;
  bool measures_;
  bool times_compiles_ = false;
  std::string log_;
  Progress progress_{"bisecting"};
};

}  // namespace

Bisection bisect(const Config& config, const BuildOptions& options, Symptom symptom) {
  if (config.settings.rules().empty() && symptom == Symptom::rule)
    bad_input("bisect needs a rule, such as --fail-on 'stack>0', or --find build-failure or wrong-answer");
  if (config.variants.empty())
    bad_input("bisect needs two --rev, toolchains in order, each after -t, or one -t with flags");
  Bisector bisector(config, options, symptom);
  if (std::ranges::any_of(config.variants, [](const VariantSpec& spec) { return !spec.rev.empty(); })) {
    if (config.variants.size() != 2 || !differ_only_in_revision(config.variants[0], config.variants[1]))
      bad_input("among commits, bisect takes one toolchain and two revisions: --rev GOOD --rev BAD");
    return bisector.commits();
  }
  return config.variants.size() > 1 ? bisector.toolchains() : bisector.flags();
}

}  // namespace cubench
