#include <functional>
#include <set>

#include "analyze/comparison.hpp"
#include "analyze/rows.hpp"
#include "analyze/rules.hpp"
#include "base/format.hpp"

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

// One source, or the link, under every variant.
struct ItemRows {
  const Run& run;
  const SequentialTest& test;
  const std::vector<Metric>& tested;
  Row blank;
  std::vector<const Compile*> compiles;
  size_t baseline;
  Rows& rows;

  [[nodiscard]] Row& add(size_t variant, Metric metric) const {
    Row& row = rows.emplace_back(blank);
    row.variant = run.plan.variants[variant].name;
    row.metric = metric;
    if (compiles[variant] != nullptr && compiles[variant]->cached) row.reasons = {Remark::cached};
    if (variant == baseline) row.verdict = Verdict::baseline;
    return row;
  }

  void judge_time(Row& row, const Compile& compile, const Reading& read) const {
    const Compile& base = *compiles[baseline];
    const Sample times = readings(compile, read);
    const Sample base_times = readings(base, read);
    PairedTimes paired;
    for (size_t i = 0; i < std::min(times.size(), base_times.size()); ++i) {
      if (base_times[i] <= 0) continue;
      paired.times.push_back(times[i]);
      paired.baseline.push_back(base_times[i]);
    }
    if (compile.batch == base.batch && !paired.times.empty())
      return compare_times(row, paired, test, run.plan.settings.threshold);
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
        judge_time(row, *compiles[variant], read);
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

// The benchmark's sources and its link, in the order first seen, each with its compile under every variant.
std::vector<std::pair<std::string, std::vector<const Compile*>>> compile_items(const Run& run,
                                                                               size_t benchmark) {
  std::vector<std::pair<std::string, std::vector<const Compile*>>> items;
  std::map<std::string, size_t> positions;
  const size_t variants = run.plan.variants.size();
  for (size_t variant = 0; variant < variants; ++variant) {
    for (const Compile& compile : run.build(benchmark, variant).compiles) {
      const auto [position, is_new] = positions.try_emplace(compile.source, items.size());
      if (is_new) items.emplace_back(compile.source, variants);
      items[position->second].second[variant] = &compile;
    }
  }
  return items;
}

}  // namespace

SequentialTest compile_test(const Plan& plan, size_t items) {
  return shared_test(kCompileRisk, tested_metrics(plan).size() * items * (plan.variants.size() - 1));
}

void add_compile_rows(const Run& run, Rows& rows) {
  const size_t benchmarks = run.builds.size() / run.plan.variants.size();
  size_t items = 0;
  for (size_t b = 0; b < benchmarks; ++b) items += compile_items(run, b).size();
  const SequentialTest test = compile_test(run.plan, items);
  const std::vector<Metric> tested = tested_metrics(run.plan);
  const size_t baseline = baseline_index(run.plan);
  for (size_t b = 0; b < benchmarks; ++b) {
    for (const auto& [item, compiles] : compile_items(run, b))
      ItemRows{run, test, tested, {run.plan.benchmarks[b].name, item, ""}, compiles, baseline, rows}
          .add_all();
  }
}

}  // namespace cubench
