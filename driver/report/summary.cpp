#include "report/summary.hpp"

#include <cmath>
#include <set>

#include "analyze/causes.hpp"
#include "analyze/comparison.hpp"
#include "analyze/compile_rows.hpp"
#include "report/sentences.hpp"
#include "report/wording.hpp"

namespace cubench {
namespace {

// One item's rows of a metric.
struct RowPair {
  const Row* base;
  const Row* row;
};
using Common = std::vector<RowPair>;

// The items that have the metric under the variant and the baseline.
Common common_rows(const Table& table, const std::vector<Item>& items, Metric metric,
                   const std::string& variant) {
  Common common;
  for (const Item& item : items) {
    if (item.first().section() != metric->section) continue;
    const Row* base = item.find(metric, table.baseline);
    const Row* row = item.find(metric, variant);
    if (base == nullptr || row == nullptr || !base->value || !row->value) continue;
    if (metric != "time" || row == base || row->ratio.value_or(0) > 0) common.push_back({base, row});
  }
  return common;
}

// The time that the item takes in one run of its program.
double weight_of(const Row& row) {
  return *row.value * static_cast<double>(std::max<std::int64_t>(row.launches, 1));
}

// The items of one program that add up to its time: what it prints, else its kernels, else its wall time.
Common total_of_program(const Common& items) {
  std::map<Role, Common> by_role;
  for (const RowPair& rows : items) by_role[rows.base->role].push_back(rows);
  if (by_role.contains(Role::printed)) return by_role[Role::printed];
  double kernels = 0;
  for (const RowPair& rows : by_role[Role::kernel]) kernels += weight_of(*rows.base);
  // The sum has the narrower interval, but it is not the sum of a few kernels that were asked for.
  constexpr double kNearlyAll = 0.98;
  for (const RowPair& sum : by_role[Role::all_kernels]) {
    if (!sum.base->secondary || kernels >= kNearlyAll * *sum.base->value) return {sum};
  }
  if (!by_role[Role::kernel].empty()) return by_role[Role::kernel];
  std::erase_if(by_role[Role::process], [&](const RowPair& rows) { return rows.base->secondary; });
  return by_role[Role::process];
}

// What counts once in the mean: a case that stands by itself, or all the parts of a program's time.
std::vector<Common> totals_of(const Common& times) {
  std::vector<Common> totals;
  std::map<std::string_view, Common> programs;
  for (const RowPair& rows : times) {
    if (rows.base->role != Role::separate) {
      programs[rows.base->benchmark].push_back(rows);
    } else if (!rows.base->secondary) {
      totals.push_back({rows});
    }
  }
  for (const auto& [name, items] : programs) totals.push_back(total_of_program(items));
  std::erase_if(totals, std::mem_fn(&Common::empty));
  return totals;
}

std::optional<double> geometric_mean(const std::vector<Common>& totals, std::optional<double> Row::* field) {
  double logs = 0;
  for (const Common& parts : totals) {
    double weighted = 0;
    double weights = 0;
    for (const RowPair& rows : parts) {
      const double ratio = (rows.row->*field).value_or(0);
      if (!(ratio > 0)) return std::nullopt;
      const double weight = parts.size() > 1 ? weight_of(*rows.base) : 1;
      weighted += weight * ratio;
      weights += weight;
    }
    logs += std::log(weighted / weights);
  }
  return totals.empty() ? std::nullopt : std::optional(std::exp(logs / static_cast<double>(totals.size())));
}

void sum_compiles(const Common& compiles, const Table& table, Summary& summary) {
  const bool is_baseline = summary.variant == table.baseline;
  summary.compiles = compiles.size();
  std::vector<CompilePair> pairs;
  double mine = 0;
  double base = 0;
  std::optional<double> scatter = 0.0;
  for (const auto& rows : compiles) {
    const Row& row = *rows.row;
    const Row& other = *rows.base;
    mine += *row.value;
    base += *other.value;
    pairs.emplace_back(&other, &row);
    summary.cached = summary.cached || row.has(Remark::cached) || other.has(Remark::cached);
    if (!row.spread || !other.spread) scatter.reset();
    if (scatter) *scatter += *row.value * (*row.spread + (is_baseline ? 0 : *other.spread));
  }
  if (mine <= 0 || base <= 0) return;
  summary.compile_time = mine;
  if (scatter) summary.compile_spread = *scatter / base;
  if (is_baseline) return;
  const Estimate total = total_compile_time(pairs, table.variants.size());
  summary.compile_ratio = total.ratio;
  summary.compile_verdict = verdict_of(total.interval, table.threshold);
  if (total.interval)
    std::tie(summary.compile_low, summary.compile_high) =
        std::pair(total.interval->low, total.interval->high);
}

void count_kernel(const Row& row, Summary& summary) {
  ++summary.kernels[row.verdict];
  const Outlook outlook = outlook_of(row);
  if (outlook == Outlook::unknown) return;
  ++summary.outlooks[outlook];
  for (const Cause& cause : row.reason<CodeChange>()->causes) {
    if (outlook_of(cause) != Outlook::unknown) ++summary.causes[outlook_of(cause)][cause_label(cause)];
  }
}

void count_verdicts(const std::vector<Item>& items, Summary& summary) {
  std::vector<const Row*> leads;
  for (const Item& item : items) {
    if (const Row* row = item.find(Metric::leading(item.first().section()), summary.variant))
      leads.push_back(row);
  }
  // A program's totals count only as the one sign that it broke.
  std::set<std::string_view> broken;
  for (const Row* row : leads) {
    if (row->metric == "time" && !row->secondary && is_broken(*row)) broken.insert(row->benchmark);
  }
  for (const Row* row : leads) {
    if (row->metric == "time" &&
        (!row->secondary || (is_broken(*row) && broken.insert(row->benchmark).second)))
      ++summary.verdicts[row->verdict];
    if (row->metric == "code") count_kernel(*row, summary);
    if (row->section() == Section::compile && row->verdict == Verdict::failed) ++summary.failed_compiles;
  }
}

// Only totals over all that the baseline has can be set against each other.
void set_ranks(std::vector<Summary>& summaries, const std::string& baseline_name) {
  const bool by_run_time = are_ranked_by_run_time(summaries);
  const Summary& baseline = *std::ranges::find(summaries, baseline_name, &Summary::variant);
  std::map<Summary*, Interval> intervals;
  for (Summary& each : summaries) {
    if (&each == &baseline) {
      intervals[&each] = {1, 1};
    } else if (by_run_time && each.low && each.cases == baseline.cases) {
      intervals[&each] = {*each.low, *each.high};
    } else if (!by_run_time && each.compile_low && each.compiles == baseline.compiles) {
      intervals[&each] = {*each.compile_low, *each.compile_high};
    }
  }
  if (intervals.size() < 2) return;
  for (const auto& [summary, interval] : intervals) {
    summary->rank = 1 + std::ranges::count_if(intervals, [low = interval.low](const auto& other) {
                      return other.second.high < low;
                    });
  }
}

}  // namespace

std::vector<Summary> figures_of(const Table& table, const std::vector<Item>& items) {
  std::vector<Summary> summaries;
  for (const Variant& variant : table.variants) {
    Summary& summary = summaries.emplace_back();
    summary.variant = variant.name;
    const Common times = common_rows(table, items, "time", variant.name);
    const std::vector<Common> totals = totals_of(times);
    summary.cases = std::ranges::count_if(times, [](const RowPair& rows) { return !rows.base->secondary; });
    summary.totals = totals.size();
    summary.ratio = geometric_mean(totals, &Row::ratio);
    summary.low = geometric_mean(totals, &Row::low);
    summary.high = geometric_mean(totals, &Row::high);
    sum_compiles(common_rows(table, items, "cpu_time", variant.name), table, summary);
    count_verdicts(items, summary);
  }
  return summaries;
}

std::vector<Summary> summarize(const Table& table, const std::string& answers) {
  const std::vector<Item> items = items_of(table.rows);
  std::vector<Summary> summaries = figures_of(table, items);
  set_ranks(summaries, table.baseline);
  const Summary& baseline = *std::ranges::find(summaries, table.baseline, &Summary::variant);
  for (Summary& summary : summaries) summary.text = sentence(table, items, summary, baseline, answers);
  return summaries;
}

bool are_ranked_by_run_time(const std::vector<Summary>& summaries) {
  return std::ranges::any_of(summaries, [](const Summary& summary) { return summary.ratio.has_value(); });
}

std::vector<Summary> in_ranked_order(std::vector<Summary> summaries) {
  const auto ratio = are_ranked_by_run_time(summaries) ? &Summary::ratio : &Summary::compile_ratio;
  std::ranges::stable_sort(summaries, {}, [&](const Summary& each) {
    const bool has_figure = each.rank > 0 || (each.*ratio).has_value();
    return std::tuple(each.rank == 0, !has_figure, each.rank, (each.*ratio).value_or(1));
  });
  return summaries;
}

}  // namespace cubench
