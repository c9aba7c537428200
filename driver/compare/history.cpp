#include "compare/history.hpp"

#include <cmath>

#include "analyze/comparison.hpp"
#include "analyze/gates.hpp"
#include "analyze/tabulate.hpp"
#include "compare/results.hpp"
#include "compare/steps.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

struct Found {
  TrendPoint point;
  std::optional<Timing> timing;
  std::string cubench_version;
  size_t variant;
};

struct Loaded {
  StoredRun run;
  std::vector<Found> found;
  std::vector<Variant> variants;
};

StoredRun describe(const Run& run) {
  StoredRun stored{real_path(run.folder).filename().string(),
                   with_tilde(run.folder),
                   run.plan.created,
                   {},
                   {},
                   run.machines,
                   run.trials.size()};
  for (const Variant& variant : run.plan.variants) stored.variants.push_back(variant.name);
  for (const Benchmark& benchmark : run.plan.benchmarks) stored.benchmarks.push_back(benchmark.name);
  return stored;
}

bool is_local_memory(Metric metric) {
  return metric == "stack" || metric == "spill_stores";
}

bool is_wanted(const Row& row, const TrendQuery& query, const Filters& filters) {
  if (!query.sections.empty() && !has(query.sections, row.section())) return false;
  const auto names_metric = [&](const std::string& glob) { return glob_matches(glob, row.metric->name); };

  const bool metric = query.metrics.empty()
                          ? row.metric == "time" || row.metric == "registers" || row.metric == "cpu_time" ||
                                is_local_memory(row.metric)
                          : row.metric != "code" && std::ranges::any_of(query.metrics, names_metric);
  return metric && filters.passes(row.benchmark, row.item);
}

std::vector<Found> find_points(const Run& run, const TrendQuery& query) {
  std::vector<Found> found;
  const Table table = tabulate(run);
  const Filters filters(query.items);
  for (size_t index = 0; index < run.plan.variants.size(); ++index) {
    const Variant& variant = run.plan.variants[index];
    const std::string toolchain(
        trim(formatted("{} {} {}", variant.compiler, variant.version, quote_words(variant.flags))));
    std::map<std::pair<std::string, std::string>, Timing> timings;
    for (const Case& each : results_of(run, index).cases) {
      if (each.status == Status::ok) timings[{each.benchmark, each.item}] = each.timing;
    }
    for (const Row& row : table.rows) {
      if (row.variant != variant.name || !is_wanted(row, query, filters)) continue;
      const auto timing = timings.find({row.benchmark, row.item});
      const bool timed = row.metric == "time" && timing != timings.end();
      found.push_back({{0, toolchain, row},
                       timed ? std::optional(timing->second) : std::nullopt,
                       run.plan.cubench_version,
                       index});
    }
  }
  return found;
}

Trend judged(std::vector<Found>& series, const std::vector<StoredRun>& runs, const UnpairedTest& test) {
  Trend trend;
  const Found* before = nullptr;
  for (Found& now : series) {
    Row& row = now.point.row;
    if (row.value) {
      row.ratio = row.low = row.high = std::nullopt;
      row.verdict = Verdict::none;
      row.reasons.resize(row.has(Remark::cached) ? 1 : 0);
    }
    if (row.value && before != nullptr) {
      if (now.timing && before->timing) {
        test.judge(row, *now.timing, *before->timing);
      } else {
        compare_exactly(row, before->point.row.value);
      }
      const StoredRun& earlier = runs[before->point.run];
      const StoredRun& run = runs[now.point.run];
      Strings notes;
      if (now.point.toolchain != before->point.toolchain)
        notes.push_back(before->point.toolchain + " → " + now.point.toolchain);
      if (row.section() == Section::runtime)
        append(notes, machine_changes(earlier.name, earlier.machines, run.name, run.machines));
      if (row.section() == Section::code && now.cubench_version != before->cubench_version)
        notes.push_back(
            formatted("counted by cubench {} → {}", before->cubench_version, now.cubench_version));
      for (const std::string& note : notes) row.reasons.emplace_back(Message{note});
    }
    if (row.value) before = &now;
    trend.push_back(now.point);
  }
  return trend;
}

// For each run's variants, the name under which their trends began. Default names hold the compiler's
// version, so a new name continues the one that it replaces, if the two alone have that compiler and those
// flags.
std::vector<Strings> lines_of_descent(const std::vector<Loaded>& runs) {
  std::map<std::string, std::string> first_names;
  std::vector<Strings> lines;
  for (size_t i = 0; i < runs.size(); ++i) {
    const std::vector<Variant>& now = runs[i].variants;
    const std::vector<Variant>& before = runs[i > 0 ? i - 1 : 0].variants;
    Strings& names = lines.emplace_back();
    for (const Variant& variant : now) {
      const auto alike_only_in = [&](const std::vector<Variant>& these, const std::vector<Variant>& others) {
        Strings found;
        for (const Variant& each : these) {
          if (each.compiler == variant.compiler && each.flags == variant.flags &&
              std::ranges::count(others, each.name, &Variant::name) == 0)
            found.push_back(each.name);
        }
        return found;
      };
      const Strings gone = alike_only_in(before, now);
      const bool replaces_one = gone.size() == 1 && alike_only_in(now, before) == Strings{variant.name};
      std::string line =
          first_names.try_emplace(variant.name, replaces_one ? first_names.at(gone[0]) : variant.name)
              .first->second;
      // A later run may hold the old compiler beside the new one.
      while (has(names, line)) line += " beside";
      names.push_back(line);
    }
  }
  return lines;
}

// A count has changed wherever it differs, and a time of few runs where it differs from the run before.
std::vector<TrendChange> steps_of(const std::vector<Found>& series, const UnpairedTest& test) {
  std::vector<const TrendPoint*> points;
  std::vector<Timing> times;
  for (const Found& each : series) {
    const Row& row = each.point.row;
    if (!row.value) continue;
    points.push_back(&each.point);
    if (row.metric->quantity == Quantity::duration && *row.value > 0)
      times.push_back(each.timing.value_or(Timing{*row.value}));
  }
  std::vector<TrendChange> steps;
  if (times.size() == points.size() && times.size() >= kLeastRunsForSteps) {
    for (const auto& [at, before, judged] : level_changes(times, test)) {
      Row& row = steps.emplace_back(TrendChange{points[at]->run, before, points[at]->row}).row;
      std::tie(row.value, row.ratio, row.low, row.high, row.verdict) =
          std::tie(judged.value, judged.ratio, judged.low, judged.high, judged.verdict);
      std::erase_if(row.reasons,
                    [](const Reason& reason) { return !std::holds_alternative<Message>(reason); });
    }
  } else {
    for (size_t i = 1; i < points.size(); ++i) {
      const Row& row = points[i]->row;
      const double before = *points[i - 1]->row.value;
      if (row.verdict == Verdict::faster || row.verdict == Verdict::slower ||
          (row.section() == Section::code && row.value != before))
        steps.push_back({points[i]->run, before, row});
    }
  }
  for (const Found& each : series) {
    const Row& row = each.point.row;
    if (points.empty() || each.point.run < points.back()->run ||
        (row.verdict != Verdict::failed && row.verdict != Verdict::wrong))
      continue;
    steps.push_back({each.point.run, *points.back()->row.value, row});
    break;
  }
  return steps;
}

// A failure, or a change from or to zero, is larger than any other.
double size_of(const TrendChange& step) {
  return step.row.ratio.value_or(0) > 0 ? std::abs(std::log(*step.row.ratio)) : HUGE_VAL;
}

}  // namespace

History read_history(const std::vector<Path>& folders, const TrendQuery& query) {
  History history;
  std::vector<Loaded> loaded;
  for (const Path& folder : folders) {
    try {
      const Run run = load_run(folder);
      loaded.push_back({describe(run), find_points(run, query), run.plan.variants});
    } catch (const Error& error) {
      if (error.status() != Exit::bad_input) throw;
      history.warnings.push_back(formatted("left out: {}", error.what()));
    }
  }
  if (loaded.empty()) bad_input("no stored run can be read; {}", join(history.warnings, "; "));
  std::ranges::stable_sort(loaded, {}, [](const Loaded& each) { return each.run.created; });
  const std::vector<Strings> lines = lines_of_descent(loaded);

  std::map<std::tuple<Section, std::string, std::string, std::string_view, std::string>, std::vector<Found>>
      series;
  size_t points = 0;
  size_t all_points = 0;
  for (auto& [run, found, variants] : loaded) {
    for (Found& each : found) {
      const Row& row = each.point.row;
      each.point.run = history.runs.size();
      series[{row.section(), row.benchmark, row.item, row.metric->name,
              lines[history.runs.size()][each.variant]}]
          .push_back(each);
      points += each.timing ? 1 : 0;
      all_points += row.metric->quantity == Quantity::duration ? 1 : 0;
    }
    history.runs.push_back(std::move(run));
  }
  if (!query.items.empty() && series.empty()) {
    bad_input("no stored run has a case, kernel or source that matches '{}'{}; * stands for any text",
              join(query.items, "' or '"), query.metrics.empty() ? "" : " and has that --metric");
  }
  // A benchmark's name matches its sources and kernels too, but it is its cases that were asked for.
  const bool only_cases = points > 0 && query.metrics.empty() && query.sections.empty();
  const UnpairedTest test(only_cases ? points : all_points, query.threshold, query.noise);
  std::multimap<double, Trend, std::greater<>> by_change;
  for (auto& [key, found] : series) {
    if (only_cases && std::get<Section>(key) != Section::runtime) continue;
    Trend trend = judged(found, history.runs, test);
    double largest = 0;
    for (TrendChange& step : steps_of(found, test)) {
      largest = std::max(largest, size_of(step));
      history.changes.push_back(std::move(step));
    }
    history.changed_trends += largest > 0 ? 1 : 0;
    const bool is_open =
        largest == 0 && trend.size() < kLeastRunsForSteps &&
        std::ranges::any_of(
            trend, [](const TrendPoint& point) { return point.row.verdict == Verdict::undecided; });
    history.undecided_trends += is_open ? 1 : 0;
    history.compares_any = history.compares_any || trend.size() > 1;
    const bool is_extra = query.metrics.empty() && is_local_memory(trend[0].row.metric) && largest == 0;
    if (!query.items.empty() && !is_extra) by_change.emplace(largest, std::move(trend));
  }
  std::ranges::stable_sort(history.changes, std::greater(), size_of);
  for (auto& [size, trend] : by_change) history.trends.push_back(std::move(trend));
  return history;
}

}  // namespace cubench
