#include "report/summary.hpp"

#include <cmath>

#include <set>
#include "analyze/comparison.hpp"
#include "analyze/compile_rows.hpp"
#include "base/format.hpp"
#include "report/items.hpp"
#include "report/numbers.hpp"

namespace cubench {
namespace {

// One item's rows of a metric, in the variants' order.
using Across = std::vector<const Row*>;
using Common = std::vector<Across>;

// The items that have the metric under every variant.
Common common_rows(const Table& table, const std::vector<Item>& items, Metric metric) {
  Common common;
  for (const Item& item : items) {
    Across rows;
    for (const Variant& variant : table.variants) {
      const Row* row = item.find(metric, variant.name);
      if (row == nullptr || !row->value) break;
      if (metric == "time" && variant.name != table.baseline && !(row->ratio.value_or(0) > 0)) break;
      rows.push_back(row);
    }
    if (rows.size() == table.variants.size()) common.push_back(std::move(rows));
  }
  return common;
}

// The time that the item takes in one run of its program.
double weight_of(const Row& row) {
  return *row.value * static_cast<double>(std::max<std::int64_t>(row.launches, 1));
}

// The items of one program that add up to its time: what it prints, else its kernels, else its wall time.
Common total_of_program(const Common& items, size_t baseline) {
  std::map<Role, Common> by_role;
  for (const Across& rows : items) by_role[rows[baseline]->role].push_back(rows);
  if (by_role.contains(Role::printed)) return by_role[Role::printed];
  double kernels = 0;
  for (const Across& rows : by_role[Role::kernel]) kernels += weight_of(*rows[baseline]);
  // The sum has the narrower interval, but it is not the sum of a few kernels that were asked for.
  constexpr double kNearlyAll = 0.98;
  for (const Across& sum : by_role[Role::all_kernels]) {
    if (!sum[baseline]->secondary || kernels >= kNearlyAll * *sum[baseline]->value) return {sum};
  }
  if (!by_role[Role::kernel].empty()) return by_role[Role::kernel];
  std::erase_if(by_role[Role::process], [&](const Across& rows) { return rows[baseline]->secondary; });
  return by_role[Role::process];
}

// What counts once in the mean: a case that stands by itself, or all the parts of a program's time.
std::vector<Common> totals_of(const Common& times, size_t baseline) {
  std::vector<Common> totals;
  std::map<std::string_view, Common> programs;
  for (const Across& rows : times) {
    if (rows[baseline]->role != Role::separate) {
      programs[rows[baseline]->benchmark].push_back(rows);
    } else if (!rows[baseline]->secondary) {
      totals.push_back({rows});
    }
  }
  for (const auto& [name, items] : programs) totals.push_back(total_of_program(items, baseline));
  std::erase_if(totals, std::mem_fn(&Common::empty));
  return totals;
}

std::optional<double> geometric_mean(const std::vector<Common>& totals, size_t variant, size_t baseline,
                                     std::optional<double> Row::* field) {
  double logs = 0;
  for (const Common& parts : totals) {
    double weighted = 0;
    double weights = 0;
    for (const Across& rows : parts) {
      const double ratio = (rows[variant]->*field).value_or(0);
      if (!(ratio > 0)) return std::nullopt;
      const double weight = parts.size() > 1 ? weight_of(*rows[baseline]) : 1;
      weighted += weight * ratio;
      weights += weight;
    }
    logs += std::log(weighted / weights);
  }
  return totals.empty() ? std::nullopt : std::optional(std::exp(logs / static_cast<double>(totals.size())));
}

// Replay decides kernels from one run, which gives the wall time no verdict. A gross change is still news.
bool seems_far_off(const Row& wall) {
  constexpr double kLeastFactor = 1.5;
  constexpr double kLeastSeconds = 1;
  return wall.verdict == Verdict::undecided && wall.ratio &&
         std::abs(std::log(*wall.ratio)) > std::log(kLeastFactor) &&
         std::abs(*wall.value - (*wall.value / *wall.ratio)) > kLeastSeconds;
}

// The programs whose wall time decidedly changed by over a tenth, the largest change first.
std::string wall_clause(const Table& table, const Summary& summary) {
  constexpr double kWorthSaying = 0.1;
  constexpr size_t kMostNamed = 2;
  std::vector<const Row*> rows;
  bool has_others = false;
  for (const Row& row : table.rows) {
    has_others = has_others || row.benchmark != table.rows[0].benchmark;
    const bool is_decided = row.verdict == Verdict::faster || row.verdict == Verdict::slower;
    const bool is_the_run_time = !row.secondary && summary.cases == 1;
    if (row.variant == summary.variant && row.role == Role::process && (is_decided || seems_far_off(row)) &&
        !is_the_run_time && std::abs(row.ratio.value_or(1) - 1) > kWorthSaying)
      rows.push_back(&row);
  }
  std::ranges::stable_sort(rows, std::greater(),
                           [](const Row* row) { return std::abs(std::log(*row->ratio)); });
  Strings parts;
  for (const Row* row : rows) {
    if (parts.size() == kMostNamed) {
      parts.push_back("and changed for " + counted(rows.size() - kMostNamed, "more program"));
      break;
    }
    parts.push_back((row->verdict == Verdict::undecided ? "about " : "") +
                    change_text(*row->ratio, row->low, row->high) +
                    (has_others ? " for " + shortened(row->benchmark, 60) : ""));
  }
  return parts.empty() ? "" : "wall time " + join(parts, ", ");
}

void sum_compiles(const Common& compiles, size_t variant, size_t baseline, double threshold,
                  Summary& summary) {
  std::vector<CompilePair> pairs;
  double mine = 0;
  double base = 0;
  std::optional<double> scatter = 0.0;
  for (const auto& rows : compiles) {
    const Row& row = *rows[variant];
    const Row& other = *rows[baseline];
    mine += *row.value;
    base += *other.value;
    pairs.emplace_back(&other, &row);
    summary.cached = summary.cached || row.has(Remark::cached) || other.has(Remark::cached);
    if (!row.spread || !other.spread) scatter.reset();
    if (scatter) *scatter += *row.value * (*row.spread + (variant == baseline ? 0 : *other.spread));
  }
  if (mine <= 0 || base <= 0) return;
  summary.compile_time = mine;
  if (scatter) summary.compile_spread = *scatter / base;
  if (variant == baseline) return;
  const Estimate total = total_compile_time(pairs, compiles[0].size());
  summary.compile_ratio = total.ratio;
  summary.compile_verdict = verdict_of(total.interval, threshold);
  if (total.interval)
    std::tie(summary.compile_low, summary.compile_high) =
        std::pair(total.interval->low, total.interval->high);
}

void count_verdicts(const Table& table, Summary& summary) {
  // A program's totals count only as the one sign that it broke.
  std::set<std::string_view> broken;
  for (const Row& row : table.rows) {
    if (row.variant == summary.variant && row.metric == "time" && !row.secondary && is_broken(row))
      broken.insert(row.benchmark);
  }
  for (const Row& row : table.rows) {
    if (row.variant != summary.variant) continue;
    if (row.metric == "time" && (!row.secondary || (is_broken(row) && broken.insert(row.benchmark).second)))
      ++summary.verdicts[row.verdict];
    if (row.metric == "code") ++summary.kernels[row.verdict];
    if (row.section() == Section::compile && row.verdict == Verdict::failed) ++summary.failed_compiles;
  }
}

Strings list_counts(const Counts& counts, std::initializer_list<Verdict> verdicts) {
  Strings parts;
  for (const Verdict verdict : verdicts) {
    const auto found = counts.find(verdict);
    if (found == counts.end()) continue;
    parts.push_back(
        formatted("{} {}", found->second, verdict == Verdict::none ? "unpaired" : name_of(verdict)));
  }
  return parts;
}

size_t total(const Counts& counts) {
  size_t sum = 0;
  for (const auto& [verdict, count] : counts) sum += count;
  return sum;
}

std::string runtime_clause(const Summary& summary) {
  using enum Verdict;
  Strings parts =
      list_counts(summary.verdicts, {wrong, failed, slower, faster, same, undecided, skipped, none});
  if (summary.ratio) {
    const bool partial = summary.cases < total(summary.verdicts);
    parts.insert(parts.begin(), formatted("run time {}{}{}", summary.low ? "" : "about ",
                                          change_text(*summary.ratio, summary.low, summary.high),
                                          partial ? " over " + counted(summary.cases, "common case") : ""));
  } else if (!parts.empty()) {
    parts[0] = "cases: " + parts[0];
  }
  return join(parts, ", ");
}

std::string compile_clause(const Summary& summary) {
  if (!summary.compile_time) return "";
  if (summary.compile_low) {
    return formatted("compile time {}, {}{}",
                     change_text(*summary.compile_ratio, summary.compile_low, summary.compile_high),
                     name_of(summary.compile_verdict), summary.cached ? " (from the cache)" : "");
  }
  Strings remarks{summary.compile_spread ? "spread " + spread_text(*summary.compile_spread) : "timed once"};
  if (summary.cached) remarks.emplace_back("from the cache");
  const std::string figure = summary.compile_ratio ? change_text(*summary.compile_ratio, {}, {})
                                                   : quantity(*summary.compile_time, "s", 0.1);
  return formatted("compile time about {} ({})", figure == "0%" ? "the same" : figure, join(remarks, ", "));
}

std::string sentence(const Table& table, const Summary& summary, const std::string& answers) {
  using enum Verdict;
  const bool is_baseline = summary.variant == table.baseline;
  Strings clauses;
  if (summary.failed_compiles > 0)
    clauses.push_back(counted(summary.failed_compiles, "build step") + " failed");
  if (is_baseline) {
    const Strings broken = list_counts(summary.verdicts, {wrong, failed});
    if (!broken.empty()) clauses.push_back("cases: " + join(broken, ", "));
    if (table.variants.size() > 1) {
      return clauses.empty() ? "" : formatted("{} (the baseline): {}", summary.variant, join(clauses, "; "));
    }
    if (summary.cases > 0) clauses.push_back(counted(summary.cases, "case") + " timed");
    clauses.push_back(compile_clause(summary));
    if (!summary.kernels.empty()) clauses.push_back(counted(total(summary.kernels), "kernel"));
  } else {
    clauses.push_back(runtime_clause(summary));
    clauses.push_back(wall_clause(table, summary));
    clauses.push_back(compile_clause(summary));
    const Strings kernels = list_counts(summary.kernels, {different, rescheduled, identical, none});
    if (!kernels.empty()) clauses.push_back("kernels: " + join(kernels, ", "));
  }
  clauses.push_back(answers);
  std::erase(clauses, "");
  return formatted("{}{}: {}", summary.variant, is_baseline ? "" : " against " + table.baseline,
                   clauses.empty() ? "nothing to compare" : join(clauses, "; "));
}

}  // namespace

std::string answers_of(const Table& table) {
  const auto timed = [](const Row& row) { return row.metric == "time" && row.value; };
  if (std::ranges::none_of(table.rows, timed)) return "";
  Strings doubts;
  if (!table.unchecked.empty())
    doubts.push_back("answers not checked for " + shortened(join(table.unchecked, ", "), 100));
  if (!table.differing.empty())
    doubts.push_back("printed output differs for " + shortened(join(table.differing, ", "), 100));
  if (!doubts.empty()) return join(doubts, "; ");
  if (std::ranges::any_of(table.rows, is_broken)) return "";
  return table.unmeasured.empty() ? "all answers right" : "all measured answers right";
}

std::vector<Summary> summarize(const Table& table, const std::string& answers) {
  const std::vector<Item> items = items_of(table.rows);
  const Common times = common_rows(table, items, "time");
  const Common compiles = common_rows(table, items, "cpu_time");
  const auto baseline =
      std::ranges::find(table.variants, table.baseline, &Variant::name) - table.variants.begin();
  const std::vector<Common> totals = totals_of(times, baseline);
  const size_t cases = std::ranges::count_if(times, [](const Across& rows) { return !rows[0]->secondary; });
  std::vector<Summary> summaries(table.variants.size());
  for (size_t variant = 0; variant < summaries.size(); ++variant) {
    Summary& summary = summaries[variant];
    summary.variant = table.variants[variant].name;
    summary.cases = cases;
    summary.totals = totals.size();
    summary.ratio = geometric_mean(totals, variant, baseline, &Row::ratio);
    summary.low = geometric_mean(totals, variant, baseline, &Row::low);
    summary.high = geometric_mean(totals, variant, baseline, &Row::high);
    sum_compiles(compiles, variant, baseline, table.threshold, summary);
    count_verdicts(table, summary);
    summary.text = sentence(table, summary, answers);
  }
  return summaries;
}

}  // namespace cubench
