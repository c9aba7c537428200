#include "analyze/compile_rows.hpp"

#include <functional>

#include "analyze/comparison.hpp"
#include "analyze/rules.hpp"
#include "stats/pooled.hpp"

namespace cubench {
namespace {

using Reading = std::function<double(const CompileSample&)>;

Sample readings(const Compile& compile, const Reading& read) {
  Sample values;
  for (const CompileSample& sample : compile.samples) values.push_back(read(sample));
  return values;
}

bool has_times(const Compile* compile) {
  return compile != nullptr && compile->error.empty() && !compile->samples.empty();
}

// The totals get half of the risk, and the sources the other half.
constexpr double kRiskOfTotals = kCompileRisk / 2;

// The rows that are judged together: those of one metric and variant that were timed in one batch.
struct Pool {
  std::vector<size_t> rows;
  std::vector<TimesByRound> times;
};
struct PoolKey {
  Metric metric;
  size_t variant;
  std::string batch;
  // A link waits for the disk, and is not run beside the baseline's, so its wall time has noise of its own.
  bool is_wall_time_of_link;

  auto operator<=>(const PoolKey&) const = default;
};
using Pools = std::map<PoolKey, Pool>;

// One source, or the link, under every variant.
struct ItemRows {
  const Plan& plan;
  const std::vector<Metric>& tested;
  Row blank;
  std::vector<const Compile*> compiles;
  size_t baseline;
  Rows& rows;
  Pools& pools;

  [[nodiscard]] Row& add(size_t variant, Metric metric) const {
    Row& row = rows.emplace_back(blank);
    row.variant = plan.variants[variant].name;
    row.metric = metric;
    if (compiles[variant] != nullptr && compiles[variant]->cached) row.reasons = {Remark::cached};
    if (variant == baseline) row.verdict = Verdict::baseline;
    return row;
  }

  // For the last of the rows.
  void judge_time(size_t variant, const Reading& read) const {
    Row& row = rows.back();
    const Compile& compile = *compiles[variant];
    const Compile& base = *compiles[baseline];
    if (!compile.identity.empty() && compile.identity == base.identity) {
      describe_times(row, readings(base, read));
      row.ratio = row.low = row.high = 1;
      row.verdict = Verdict::same;
      row.reasons.emplace_back(Remark::same_compile);
      return;
    }
    const Sample times = readings(compile, read);
    const Sample base_times = readings(base, read);
    TimesByRound paired;
    for (size_t i = 0; i < std::min(times.size(), base_times.size()); ++i) {
      if (base_times[i] <= 0 || times[i] <= 0) continue;
      paired.times.push_back(times[i]);
      paired.baseline.push_back(base_times[i]);
    }
    if (compile.batch == base.batch && !paired.times.empty()) {
      Pool& pool =
          pools[{row.metric, variant, compile.batch, row.metric == "wall_time" && row.item == kLinkItem}];
      pool.rows.push_back(rows.size() - 1);
      pool.times.push_back(std::move(paired));
      return;
    }
    compare_exactly(row, median(base_times));
    row.verdict = Verdict::undecided;
    row.reasons.emplace_back(compile.batch == base.batch ? Remark::no_baseline_time
                                                         : Remark::not_beside_baseline);
  }

  void add_metric(Metric metric, const Reading& read) const {
    for (size_t variant = 0; variant < compiles.size(); ++variant) {
      if (!has_times(compiles[variant])) {
        if (metric == Metric::leading(Section::compile)) add_absent(variant, metric);
        continue;
      }
      Row& row = add(variant, metric);
      describe_times(row, readings(*compiles[variant], read));
      if (variant == baseline || !has_times(compiles[baseline])) continue;
      if (has(tested, metric)) {
        judge_time(variant, read);
      } else {
        compare_exactly(row, median(readings(*compiles[baseline], read)));
      }
    }
  }

  void add_absent(size_t variant, Metric metric) const {
    Row& row = add(variant, metric);
    row.verdict = compiles[variant] != nullptr ? Verdict::failed : Verdict::skipped;
    row.reasons = {compiles[variant] != nullptr ? Reason(Message{compiles[variant]->error})
                                                : Remark::not_reached};
  }

  void add_sizes() const {
    for (size_t variant = 0; variant < compiles.size(); ++variant) {
      if (!has_times(compiles[variant])) continue;
      Row& row = add(variant, "binary_size");
      row.value = compiles[variant]->size;
      if (variant != baseline && has_times(compiles[baseline]))
        compare_exactly(row, compiles[baseline]->size);
    }
  }

  void add_phase(Metric metric) const {
    const std::string phase(metric->phase());
    const auto shows = [&](const Compile* compile) {
      return has_times(compile) && compile->samples[0].phases.contains(phase);
    };
    if (std::ranges::none_of(compiles, shows)) return;
    add_metric(metric, [&](const CompileSample& sample) {
      const auto found = sample.phases.find(phase);
      return found != sample.phases.end() ? found->second.count() : 0.0;
    });
  }

  void add_all() const {
    add_metric("cpu_time", [](const CompileSample& sample) { return sample.cpu.count(); });
    add_metric("wall_time", [](const CompileSample& sample) { return sample.wall.count(); });
    add_metric("peak_memory", [](const CompileSample& sample) { return sample.peak_memory; });
    add_sizes();
    for (const Metric metric : kMetrics) {
      if (!metric->phase().empty()) add_phase(metric);
    }
  }
};

// The compile metrics that get intervals in this run.
std::vector<Metric> tested_metrics(const Plan& plan) {
  const std::vector<Rule> rules = parse_rules(plan.settings.rules());
  std::vector<Metric> tested;
  for (const Metric metric : kMetrics) {
    const bool is_named = std::ranges::find(rules, metric, &Rule::metric) != rules.end();
    const bool is_tested =
        metric->tested == Tested::always || (metric->tested == Tested::when_a_rule_names_it && is_named);
    if (metric->section == Section::compile && is_tested) tested.push_back(metric);
  }
  return tested;
}

void judge_pool(const Pool& pool, double risk, double threshold, Rows& rows) {
  const std::vector<PooledRatio> ratios = pool_ratios(pool.times);
  for (size_t i = 0; i < ratios.size(); ++i) {
    Row& row = rows[pool.rows[i]];
    const std::optional<Interval> interval = interval_of(ratios[i], risk);
    row.ratio = ratios[i].ratio;
    row.uncertainty = {ratios[i].error, ratios[i].degrees};
    if (interval) std::tie(row.low, row.high) = std::pair(interval->low, interval->high);
    row.verdict = verdict_of(interval, threshold);
    if (row.verdict != Verdict::undecided) continue;
    const std::optional<size_t> total = rounds_to_decide(ratios[i], risk, threshold);
    row.reasons.push_back(total ? Reason(MoreRounds{*total, *total - ratios[i].rounds}) : Remark::too_noisy);
  }
}

// The benchmark's sources and its link, in the order first seen.
void add_items(const Run& run, size_t benchmark, std::vector<CompileItem>& items) {
  std::map<std::string, size_t> positions;
  const size_t variants = run.plan.variants.size();
  for (size_t variant = 0; variant < variants; ++variant) {
    for (const Compile& compile : run.build(benchmark, variant).compiles) {
      const auto [position, is_new] = positions.try_emplace(compile.source, items.size());
      if (is_new)
        items.push_back(
            {run.plan.benchmarks[benchmark].name, compile.source, std::vector<const Compile*>(variants)});
      items[position->second].compiles[variant] = &compile;
    }
  }
}

}  // namespace

Rows compile_rows(const Plan& plan, const std::vector<CompileItem>& items, size_t all_items) {
  const std::vector<Metric> tested = tested_metrics(plan);
  const size_t baseline = baseline_index(plan);
  Rows rows;
  Pools pools;
  for (const CompileItem& item : items)
    ItemRows{plan, tested, {item.benchmark, item.name, ""}, item.compiles, baseline, rows, pools}.add_all();
  const auto tests = static_cast<double>(tested.size() * all_items * (plan.variants.size() - 1));
  for (const auto& [key, pool] : pools)
    judge_pool(pool, (kCompileRisk - kRiskOfTotals) / tests, plan.settings.threshold, rows);
  return rows;
}

void add_compile_rows(const Run& run, Rows& rows) {
  std::vector<CompileItem> items;
  for (size_t b = 0; b < run.builds.size() / run.plan.variants.size(); ++b) {
    if (run.plan.benchmarks[b].part_of.empty()) add_items(run, b, items);
  }
  std::ranges::move(compile_rows(run.plan, items, items.size()), std::back_inserter(rows));
}

Estimate total_compile_time(const std::vector<CompilePair>& pairs, size_t variants) {
  std::vector<WeightedRatio> parts;
  for (const auto& [base, row] : pairs) {
    const Uncertainty known = row->uncertainty.value_or(Uncertainty{});
    parts.push_back(
        {.baseline = *base->value,
         .pooled = {row->ratio.value_or(1), static_cast<size_t>(row->rounds), known.error, known.degrees},
         .is_exact = row->has(Remark::same_compile)});
  }
  return estimate_total(parts, kRiskOfTotals / static_cast<double>(variants - 1));
}

}  // namespace cubench
