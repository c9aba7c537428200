#include "report/summary.hpp"

#include <cmath>

#include "base/format.hpp"
#include "report/items.hpp"
#include "report/numbers.hpp"

namespace cubench {
namespace {

// For each item that has the metric under every variant, its rows in the variants' order.
using Common = std::vector<std::vector<const Row*>>;

Common common_rows(const Table& table, const std::vector<Item>& items, std::string_view metric) {
  Common common;
  for (const Item& item : items) {
    std::vector<const Row*> rows;
    for (const Variant& variant : table.variants) {
      const Row* row = item.find(metric, variant.name);
      if (row == nullptr || row->secondary || !row->value) break;
      if (metric == "time" && variant.name != table.baseline && !(row->ratio.value_or(0) > 0)) break;
      rows.push_back(row);
    }
    if (rows.size() == table.variants.size()) common.push_back(std::move(rows));
  }
  return common;
}

std::optional<double> geometric_mean(const Common& cases, size_t variant,
                                     std::optional<double> Row::* field) {
  double sum = 0;
  for (const auto& rows : cases) {
    const double value = (rows[variant]->*field).value_or(0);
    if (!(value > 0)) return std::nullopt;
    sum += std::log(value);
  }
  return cases.empty() ? std::nullopt : std::optional(std::exp(sum / static_cast<double>(cases.size())));
}

void sum_compiles(const Common& compiles, size_t variant, size_t baseline, Summary& summary) {
  double mine = 0;
  double base = 0;
  std::optional<double> scatter = 0.0;
  for (const auto& rows : compiles) {
    const Row& row = *rows[variant];
    const Row& other = *rows[baseline];
    mine += *row.value;
    base += *other.value;
    summary.cached = summary.cached || row.cached || other.cached;
    if (!row.spread || !other.spread) scatter.reset();
    if (scatter) *scatter += *row.value * (*row.spread + (variant == baseline ? 0 : *other.spread));
  }
  if (mine <= 0 || base <= 0) return;
  summary.compile_time = mine;
  if (variant != baseline) summary.compile_ratio = mine / base;
  if (scatter) summary.compile_spread = *scatter / base;
}

void count_verdicts(const Table& table, Summary& summary) {
  for (const Row& row : table.rows) {
    if (row.variant != summary.variant) continue;
    if (row.metric == "time" && (!row.secondary || is_broken(row))) ++summary.verdicts[row.verdict];
    if (row.metric == "code") ++summary.kernels[row.verdict];
    if (row.section == Section::compile && row.verdict == Verdict::failed) ++summary.failed_compiles;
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
  if (!table.unchecked.empty())
    return "answers not checked for " + shortened(join(table.unchecked, ", "), 100);
  if (std::ranges::any_of(table.rows, is_broken)) return "";
  return table.unmeasured.empty() ? "all answers right" : "all measured answers right";
}

std::vector<Summary> summarize(const Table& table, const std::string& answers) {
  const std::vector<Item> items = items_of(table.rows);
  const Common cases = common_rows(table, items, "time");
  const Common compiles = common_rows(table, items, "cpu_time");
  const auto baseline =
      std::ranges::find(table.variants, table.baseline, &Variant::name) - table.variants.begin();
  std::vector<Summary> summaries(table.variants.size());
  for (size_t variant = 0; variant < summaries.size(); ++variant) {
    Summary& summary = summaries[variant];
    summary.variant = table.variants[variant].name;
    summary.cases = cases.size();
    summary.ratio = geometric_mean(cases, variant, &Row::ratio);
    summary.low = geometric_mean(cases, variant, &Row::low);
    summary.high = geometric_mean(cases, variant, &Row::high);
    sum_compiles(compiles, variant, baseline, summary);
    count_verdicts(table, summary);
    summary.text = sentence(table, summary, answers);
  }
  return summaries;
}

}  // namespace cubench
