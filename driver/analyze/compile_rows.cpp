#include <functional>
#include <set>

#include "analyze/comparison.hpp"
#include "analyze/rows.hpp"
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
  Row blank;
  std::vector<const Compile*> compiles;
  size_t baseline;
  Rows& rows;

  Row& add(size_t variant, const std::string& metric, const char* unit) const {
    Row& row = rows.emplace_back(blank);
    row.variant = run.plan.variants[variant].name;
    row.metric = metric;
    row.unit = unit;
    row.cached = compiles[variant] != nullptr && compiles[variant]->cached;
    if (row.cached) row.note = "from the cache";
    if (variant == baseline) row.verdict = Verdict::baseline;
    return row;
  }

  void judge_time(Row& row, const Compile& compile, const Reading& read) const {
    const Compile& base = *compiles[baseline];
    const Sample times = readings(compile, read);
    const Sample base_times = readings(base, read);
    Sample ratios;
    for (size_t i = 0; i < std::min(times.size(), base_times.size()); ++i) {
      if (base_times[i] > 0) ratios.push_back(times[i] / base_times[i]);
    }
    std::string advice = "not timed beside the baseline; --no-cache times both again";
    if (compile.batch != base.batch || ratios.empty()) {
      compare_exactly(row, median(base_times));
      row.verdict = Verdict::undecided;
    } else {
      compare_times(row, ratios, test, run.plan.settings.threshold);
      advice = row.rounds_needed ? formatted("--compile-rounds {} should decide it", *row.rounds_needed)
                                 : "too noisy for this --threshold";
    }
    if (row.verdict != Verdict::undecided) return;
    row.note += (row.note.empty() ? "" : "; ") + advice;
    if (!row.rounds_needed) row.advice = advice;
  }

  void add_metric(const std::string& metric, const char* unit, const Reading& read, bool with_verdict) const {
    for (size_t variant = 0; variant < compiles.size(); ++variant) {
      if (!has_times(compiles[variant])) {
        if (metric == "cpu_time") add_absent(variant);
        continue;
      }
      Row& row = add(variant, metric, unit);
      describe_times(row, readings(*compiles[variant], read));
      if (variant == baseline || !has_times(compiles[baseline])) continue;
      if (with_verdict) {
        judge_time(row, *compiles[variant], read);
      } else {
        compare_exactly(row, median(readings(*compiles[baseline], read)));
      }
    }
  }

  void add_absent(size_t variant) const {
    Row& row = add(variant, "cpu_time", "s");
    row.verdict = compiles[variant] != nullptr ? Verdict::failed : Verdict::skipped;
    row.note =
        compiles[variant] != nullptr ? compiles[variant]->error : "this variant's build did not get to it";
  }

  void add_sizes() const {
    for (size_t variant = 0; variant < compiles.size(); ++variant) {
      if (!has_times(compiles[variant])) continue;
      Row& row = add(variant, "binary_size", "B");
      row.value = compiles[variant]->size;
      if (variant != baseline && has_times(compiles[baseline]))
        compare_exactly(row, compiles[baseline]->size);
    }
  }

  void add_all() const {
    add_metric("cpu_time", "s", [](const CompileSample& sample) { return sample.cpu.count(); }, true);
    add_metric("wall_time", "s", [](const CompileSample& sample) { return sample.wall.count(); }, true);
    add_metric("peak_memory", "B", [](const CompileSample& sample) { return sample.peak_memory; }, false);
    add_sizes();
    for (const char* phase : {"front_end", "ptxas", "host", "link"}) {
      const auto shows = [&](const Compile* compile) {
        return has_times(compile) && compile->samples[0].phases.contains(phase);
      };
      const auto read = [&](const CompileSample& sample) {
        const auto found = sample.phases.find(phase);
        return found != sample.phases.end() ? found->second.count() : 0.0;
      };
      if (std::any_of(compiles.begin(), compiles.end(), shows))
        add_metric(formatted("phase.{}", phase), "s", read, false);
    }
  }
};

}  // namespace

SequentialTest compile_test(size_t items, size_t variants) {
  return shared_test(kCompileRisk, 2 * items * (variants - 1));  // CPU time and wall time
}

Strings compile_items(const Run& run, size_t benchmark) {
  Strings items;
  std::set<std::string> seen;
  for (size_t variant = 0; variant < run.plan.variants.size(); ++variant) {
    for (const Compile& compile : run.build(benchmark, variant).compiles) {
      if (seen.insert(compile.source).second) items.push_back(compile.source);
    }
  }
  return items;
}

void add_compile_rows(const Run& run, size_t benchmark, const SequentialTest& test, Rows& rows) {
  const size_t variants = run.plan.variants.size();
  std::map<std::string, std::vector<const Compile*>> compiles;
  for (size_t variant = 0; variant < variants; ++variant) {
    for (const Compile& compile : run.build(benchmark, variant).compiles) {
      compiles.try_emplace(compile.source, variants).first->second[variant] = &compile;
    }
  }
  Row blank;
  blank.section = Section::compile;
  blank.benchmark = run.plan.benchmarks[benchmark].name;
  for (const std::string& item : compile_items(run, benchmark)) {
    blank.item = item;
    ItemRows{run, test, blank, compiles[item], baseline_index(run.plan), rows}.add_all();
  }
}

}  // namespace cubench
