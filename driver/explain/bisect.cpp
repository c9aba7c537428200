#include "explain/bisect.hpp"

#include "analyze/gates.hpp"
#include "analyze/tabulate.hpp"
#include "base/progress.hpp"
#include "measure/measure.hpp"
#include "pipeline/claim.hpp"
#include "pipeline/evaluation.hpp"
#include "report/escape.hpp"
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

class Bisector {
 public:
  Bisector(Config config, const BuildOptions& options) : config_(std::move(config)), options_(options) {
    config_.settings.baseline.clear();
    for (const Rule& rule : parse_rules(config_.settings.rules())) {
      measures_ = measures_ || rule.metric->section == Section::runtime;
      times_compiles_ = times_compiles_ ||
                        (rule.metric->section == Section::compile && rule.metric->tested != Tested::never);
    }
    // Compile times get a verdict only side by side, and over enough rounds.
    options_.rounds = options_.rounds.value_or(times_compiles_ ? 15 : 1);
    options_.use_cache = !times_compiles_;
    options_.link = measures_ || times_compiles_;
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

  Outcome test(std::vector<VariantSpec> variants) {
    Config config = config_;
    config.variants = std::move(variants);
    const TempFolder folder;
    const auto both_build = [](const Run& run, size_t /*variant*/) { return build_error(run).empty(); };
    const Evaluation evaluation =
        evaluate(make_plan(config), folder.path(),
                 {.building = options_, .measures = measures_, .is_worth_measuring = both_build});
    if (!evaluation.shortfall.reason.empty()) cannot_finish("{}", evaluation.shortfall.reason);
    const Run& run = evaluation.built;
    Outcome result{run.plan.variants.back().name};
    if (const std::string error = build_error(run); !error.empty())
      result = {.name = result.name,
                .outcome = GateOutcome::unchecked,
                .reasons = {"it does not build: " + error},
                .builds = false};
    for (const Gate& gate : result.builds ? evaluation.table.gates : std::vector<Gate>{}) {
      if (gate.outcome != GateOutcome::passed && result.outcome != GateOutcome::tripped)
        result = {result.name, gate.outcome, gate_lines(gate)};
    }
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
  bool measures_ = false;
  bool times_compiles_ = false;
  std::string log_;
  Progress progress_{"bisecting"};
};

}  // namespace

Bisection bisect(const Config& config, const BuildOptions& options) {
  if (config.settings.rules().empty()) bad_input("bisect needs a rule, such as --fail-on 'stack>0'");
  if (config.variants.empty())
    bad_input("bisect needs toolchains in order, each after -t, or one -t with flags");
  Bisector bisector(config, options);
  return config.variants.size() > 1 ? bisector.toolchains() : bisector.flags();
}

}  // namespace cubench
