#include <set>
#include <unordered_map>

#include "analyze/causes.hpp"
#include "analyze/comparison.hpp"
#include "analyze/rows.hpp"
#include "base/format.hpp"
#include "inspect/kernel_name.hpp"
#include "model/arch.hpp"

namespace cubench {
namespace {

// One benchmark's cases under every variant.
class RuntimeRows {
 public:
  RuntimeRows(const Run& run, size_t benchmark, const Trials& trials, const std::vector<KernelGroup>& groups,
              SequentialTest test)
      : run_(run), benchmark_(benchmark), baseline_(baseline_index(run.plan)), test_(std::move(test)) {
    std::set<int> rounds;
    for (const Trial* trial : trials) {
      round_time_ += trial->wall;
      rounds.insert(trial->round);
    }
    round_time_ /= static_cast<double>(std::max<size_t>(rounds.size(), 1));
    for (const Machine& machine : run.machines) {
      if (!trials.empty() && machine.id == trials.back()->machine) machine_ = machine;
    }
    for (const KernelGroup& group : groups) {
      if (!runs_on(group.arch, machine_.arch)) continue;
      for (const Kernel* kernel : group.kernels) {
        if (kernel != nullptr) groups_[kernel->name].insert(&group);
      }
    }
  }

  void add(const CaseRounds& rounds, Rows& rows) const {
    const size_t first = rows.size();
    for (size_t variant = 0; variant < rounds.variants.size(); ++variant)
      rows.push_back(time_row(rounds, variant));
    for (const auto& [metric, unit, amount] : {std::tuple{"bandwidth", "B/s", &CaseResult::bytes},
                                               {"bus_bandwidth", "B/s", &CaseResult::bus_bytes},
                                               {"flops", "FLOP/s", &CaseResult::flops}}) {
      for (size_t variant = 0; variant < rounds.variants.size(); ++variant) {
        const double mine = rounds.variants[variant].latest.*amount;
        if (mine <= 0 || rows[first + variant].value.value_or(0) <= 0) continue;
        rows.push_back(rate_row(rows[first + variant], mine, rounds.variants[baseline_].latest.*amount));
        rows.back().metric = metric;
        rows.back().unit = unit;
      }
    }
    Rows context;
    for (size_t variant = 0; variant < rounds.variants.size(); ++variant) {
      if (rows[first + variant].value) add_context(rounds, variant, rows[first + variant], context);
    }
    // A case that passes a ceiling under any variant uses other means: tensor cores for f32, or the L2.
    constexpr double kWithinCeiling = 1.05;
    const auto is_share = [](const Row& row) { return row.metric == "ceiling_share"; };
    if (std::ranges::any_of(context,
                            [&](const Row& row) { return is_share(row) && row.value > kWithinCeiling; }))
      std::erase_if(context, is_share);
    std::ranges::move(context, std::back_inserter(rows));
  }

 private:
  [[nodiscard]] Row blank(const CaseRounds& rounds, size_t variant, const char* metric) const {
    Row row;
    row.benchmark = run_.plan.benchmarks[benchmark_].name;
    row.item = rounds.name;
    row.variant = run_.plan.variants[variant].name;
    row.metric = metric;
    row.secondary = rounds.secondary;
    return row;
  }

  [[nodiscard]] Row time_row(const CaseRounds& rounds, size_t variant) const {
    static constexpr std::array kVerdicts{Verdict::skipped, Verdict::wrong, Verdict::failed,
                                          Verdict::skipped};
    const Series& series = rounds.variants[variant];
    const Series& base = rounds.variants[baseline_];
    Row row = blank(rounds, variant, "time");
    row.unit = "s";
    if (series.status != Status::ok || series.times.empty()) {
      row.verdict = kVerdicts[static_cast<size_t>(series.status)];
      row.note = series.status != Status::ok ? series.message
                 : series.seen               ? kNoUnspoiledRound
                                             : "not measured under this variant";
      return row;
    }
    Sample times;
    Sample ratios;
    for (const auto& [round, time] : series.times) {
      times.push_back(time);
      const auto other = base.times.find(round);
      if (other != base.times.end() && other->second > 0) ratios.push_back(time / other->second);
    }
    describe_times(row, times);
    if (variant == baseline_) {
      row.verdict = Verdict::baseline;
    } else if (base.status != Status::ok || ratios.empty()) {
      row.note = "the baseline has no time to compare with";
    } else {
      compare_times(row, ratios, test_, run_.plan.settings.threshold);
      if (row.verdict == Verdict::undecided) row.note = advice(rounds, ratios.size(), row.rounds_needed);
      if (row.verdict == Verdict::faster || row.verdict == Verdict::slower)
        row.note = causes(rounds, variant);
    }
    return row;
  }

  [[nodiscard]] std::string advice(const CaseRounds& rounds, size_t done,
                                   std::optional<size_t> needed) const {
    if (rounds.secondary) return "context: measured only while other cases are undecided";
    if (!needed) return "too noisy for this --threshold; a larger one would decide it";
    const size_t more = *needed - done;
    return formatted("about {} should decide it: cubench measure --budget {}", counted(more, "more round"),
                     rough_duration(round_time_ * 1.5 * static_cast<double>(more)));
  }

  [[nodiscard]] std::string causes(const CaseRounds& rounds, size_t variant) const {
    Strings launched = rounds.variants[baseline_].kernels;
    append(launched, rounds.variants[variant].kernels);
    if (launched.empty()) return "";
    std::set<const KernelGroup*> groups;
    bool known = true;
    for (const std::string& name : launched) {
      const auto found = groups_.find(name);
      known = known && found != groups_.end();
      if (found != groups_.end()) groups.insert(found->second.begin(), found->second.end());
    }
    Strings found;
    Strings remarks;
    for (const KernelGroup* group : groups) {
      const Kernel* before = group->kernels[baseline_];
      const Kernel* after = group->kernels[variant];
      known = known && before != nullptr && after != nullptr;
      if (before == nullptr || after == nullptr) continue;
      const std::string change = describe_change(*before, *after);
      append_new(remarks, change);
      if (likely_causes(*before, *after).empty()) continue;
      append_new(found, groups.size() > 1 ? base_name(before->name) + ": " + change : change);
    }
    if (!found.empty()) return join(found, "; ");
    return known && remarks.size() == 1 ? remarks[0] : "no evident cause in the code";
  }

  // The time's verdict carries over only where both variants do the same amount.
  static Row rate_row(Row row, double amount, double base_amount) {
    row.value = amount / *row.value;
    row.note.clear();
    const auto inverted = [&](std::optional<double> ratio) {
      return ratio && *ratio > 0 && base_amount > 0 ? std::optional(amount / base_amount / *ratio)
                                                    : std::nullopt;
    };
    std::tie(row.ratio, row.low, row.high) =
        std::tuple(inverted(row.ratio), inverted(row.high), inverted(row.low));
    if (amount != base_amount) row.verdict = Verdict::none;
    return row;
  }

  void add_context(const CaseRounds& rounds, size_t variant, const Row& time, Rows& rows) const {
    const CaseResult& result = rounds.variants[variant].latest;
    const double seconds = *time.value;
    if (run_.build(benchmark_, variant).kind == ProgramKind::plain && result.launches > 0) {
      rows.push_back(blank(rounds, variant, "launches"));
      rows.back().value = static_cast<double>(result.launches);
    }
    // The share of whichever ceiling the case comes nearest. Its type is the third part of its name.
    const Strings parts = split(rounds.name, '/');
    Row share = blank(rounds, variant, "ceiling_share");
    for (const auto& [name, amount] :
         {std::pair{result.link, result.bytes}, {parts.size() > 2 ? parts[2] : "", result.flops}}) {
      const auto ceiling = machine_.ceilings.find(name);
      if (ceiling == machine_.ceilings.end() || result.timer == "host" || seconds <= 0) continue;
      const double reached = amount / seconds / ceiling->second;
      if (reached <= share.value.value_or(0)) continue;
      share.value = reached;
      share.of_flops = name != result.link;
      share.note = "of the " + name + " ceiling";
    }
    if (share.value) rows.push_back(std::move(share));
  }

  const Run& run_;
  size_t benchmark_;
  size_t baseline_;
  SequentialTest test_;
  Seconds round_time_{};
  Machine machine_;
  std::unordered_map<std::string, std::set<const KernelGroup*>> groups_;
};

}  // namespace

void add_runtime_rows(const Run& run, size_t benchmark, size_t runnable, const Trials& trials,
                      const std::vector<KernelGroup>& groups, Rows& rows) {
  const std::vector<CaseRounds> cases = collect_rounds(run, benchmark, trials);
  const size_t comparisons = runnable * cases.size() * (run.plan.variants.size() - 1);
  const RuntimeRows maker(run, benchmark, trials, groups, shared_test(kRuntimeRisk, comparisons));
  for (const CaseRounds& rounds : cases) maker.add(rounds, rows);
}

size_t count_runnable(const Run& run) {
  size_t count = 0;
  for (size_t benchmark = 0; benchmark < run.plan.benchmarks.size(); ++benchmark) {
    count += is_runnable(run, benchmark) ? 1 : 0;
  }
  return count;
}

}  // namespace cubench
