#include "analyze/gates.hpp"

#include <cmath>
#include <set>
#include <span>

#include "analyze/causes.hpp"
#include "analyze/replayed.hpp"

namespace cubench {
namespace {

bool more_is_better(const Rule& rule) {
  return rule.metric->better == Better::more;
}

GateOutcome tripped_if(bool is_worse) {
  return is_worse ? GateOutcome::tripped : GateOutcome::passed;
}

void worsen(Gate& gate, GateOutcome outcome) {
  if (gravity(outcome) > gravity(gate.outcome)) gate.outcome = outcome;
}

// The ratio to the baseline beyond which the rule trips, counted so that more is worse.
std::optional<double> ratio_limit(const Rule& rule, double baseline) {
  if (rule.kind == Rule::Kind::relative) return more_is_better(rule) ? 1 / (1 - rule.limit) : 1 + rule.limit;
  if (baseline <= 0) return std::nullopt;
  return std::max(1.0, (rule.kind == Rule::Kind::added ? baseline + rule.limit : rule.limit) / baseline);
}

GateOutcome judge_by_interval(const Rule& rule, const Row& row, double baseline) {
  const std::optional<double> limit = ratio_limit(rule, baseline);
  if (!limit || !row.low || !row.high) return GateOutcome::unchecked;
  const bool inverted = more_is_better(rule);
  if ((inverted ? 1 / *row.high : *row.low) > *limit) return GateOutcome::tripped;
  return (inverted ? 1 / *row.low : *row.high) <= *limit ? GateOutcome::passed : GateOutcome::unchecked;
}

bool exceeds(const Rule& rule, double value, double baseline) {
  constexpr double kRounding = 1 + 1e-12;
  if (more_is_better(rule)) return value * kRounding < baseline * (1 - rule.limit);
  if (rule.kind == Rule::Kind::relative) return value > baseline * (1 + rule.limit) * kRounding;
  return value > (rule.kind == Rule::Kind::added ? baseline + rule.limit : std::max(baseline, rule.limit));
}

// For a row that has no baseline. A time must be on one side of the limit in every round.
GateOutcome judge_alone(const Rule& rule, const Row& row) {
  if (rule.kind != Rule::Kind::absolute) return GateOutcome::unchecked;
  if (rule.metric->tested == Tested::never) return tripped_if(*row.value > rule.limit);
  if (!row.has(Remark::newly_launched) || !row.spread) return GateOutcome::unchecked;
  const double range = 2 * *row.spread * *row.value;
  return std::abs(*row.value - rule.limit) > range ? tripped_if(*row.value > rule.limit)
                                                   : GateOutcome::unchecked;
}

// One source, kernel or case under every variant.
class ItemRows {
 public:
  ItemRows(const Rule& rule, const Table& table, std::span<const Row> rows)
      : rule_(rule), table_(table), rows_(rows) {}

  [[nodiscard]] const Row& first() const { return rows_.front(); }

  // False for an item that has figures, but none of this metric. Every kernel has an output.
  [[nodiscard]] bool is_of_metric() const {
    if (rule_.metric == "output" && first().role == Role::kernel) return true;
    return std::ranges::find(rows_, rule_.metric, &Row::metric) != rows_.end() ||
           std::ranges::none_of(rows_, [](const Row& row) { return row.value.has_value(); });
  }

  [[nodiscard]] bool has_slower_row() const {
    return std::ranges::find(rows_, Verdict::slower, &Row::verdict) != rows_.end();
  }

  // What the rule says of each variant but the baseline. Nothing stands for a row that passes.
  [[nodiscard]] std::vector<std::optional<Finding>> findings() const {
    const Row* baseline = row_of(table_.baseline);
    if (baseline != nullptr && (baseline->metric != rule_.metric || table_.variants.size() == 1))
      baseline = nullptr;
    const std::optional<double> before = baseline != nullptr ? baseline->value : std::nullopt;
    std::vector<std::optional<Finding>> findings;
    for (const Variant& variant : table_.variants) {
      const Row* row = row_of(variant.name);
      if (row == nullptr || (variant.name == table_.baseline && table_.variants.size() > 1)) continue;
      const bool is_unchanged =
          lead_of(variant.name)->has(Remark::unchanged_program) ||
          (rule_.metric == "output" && row->metric != "output" && row->has(Remark::unchanged_kernel));
      const GateOutcome outcome = is_unchanged                  ? GateOutcome::passed
                                  : row->metric == rule_.metric ? judge(rule_, *row, baseline)
                                                                : GateOutcome::unchecked;
      if (outcome == GateOutcome::passed) {
        findings.emplace_back();
      } else if (outcome == GateOutcome::unchecked && is_left_out(variant.name)) {
        findings.emplace_back(Finding{GateOutcome::passed, *lead_of(variant.name)});
      } else {
        findings.emplace_back(Finding{outcome, *row, before});
      }
    }
    return findings;
  }

 private:
  // The variant's first row, which says why it has no other.
  [[nodiscard]] const Row* lead_of(const std::string& variant) const {
    const auto row = std::ranges::find(rows_, variant, &Row::variant);
    return row != rows_.end() ? &*row : nullptr;
  }

  [[nodiscard]] const Row* row_of(const std::string& variant) const {
    const auto row = std::ranges::find_if(
        rows_, [&](const Row& each) { return each.variant == variant && each.metric == rule_.metric; });
    return row != rows_.end() ? &*row : lead_of(variant);
  }

  // Whether every variant's program chose to skip the case, for one reason. A program that did not start, or
  // whose time has too few digits, chose nothing.
  [[nodiscard]] bool is_skipped_alike() const {
    return first().role == Role::separate && first().reason<Message>() != nullptr &&
           std::ranges::all_of(rows_, [&](const Row& row) {
             return row.verdict == Verdict::skipped && row.reasons == first().reasons;
           });
  }

  // Whether there is nothing to compare, through no fault. An item that the pattern names must be there.
  [[nodiscard]] bool is_left_out(const std::string& variant) const {
    const bool is_named = !rule_.pattern.empty() && rule_.pattern.find_first_of("*?") == std::string::npos &&
                          rule_.pattern != first().benchmark;
    if (is_named) return false;
    const Row& lead = *lead_of(variant);
    const Row* baseline = lead_of(table_.baseline);
    const bool is_added =
        lead.has(Remark::newly_launched) ||
        (lead.has(Remark::kernel_added) && baseline != nullptr && baseline->has(Remark::kernel_removed));
    const bool holds_added =
        rule_.kind == Rule::Kind::absolute && rule_.metric->quantity != Quantity::verdict_only;
    return (is_added && !holds_added) || lead.has(Remark::kernel_removed) || lead.has(Remark::not_launched) ||
           is_skipped_alike();
  }

  const Rule& rule_;
  const Table& table_;
  std::span<const Row> rows_;
};

std::vector<ItemRows> items_for(const Rule& rule, const Table& table) {
  std::vector<ItemRows> items;
  for (auto start = table.rows.begin(); start != table.rows.end();) {
    const auto end =
        std::find_if_not(start, table.rows.end(), [&](const Row& row) { return row.is_of_item(*start); });
    const ItemRows item(rule, table, {start, end});
    if (start->section() == rule.metric->section && item.is_of_metric()) items.push_back(item);
    start = end;
  }
  return items;
}

// The benchmarks whose totals the rule answers for: it covers one of their cases, and every case that is
// slower.
std::set<std::string> watched_benchmarks(const Rule& rule, const std::vector<ItemRows>& items) {
  std::set<std::string> watched;
  for (const ItemRows& item : items) {
    if (covers(rule, item.first())) watched.insert(item.first().benchmark);
  }
  for (const ItemRows& item : items) {
    if (!covers(rule, item.first()) && !item.first().secondary && item.has_slower_row())
      watched.erase(item.first().benchmark);
  }
  return watched;
}

Gate apply_rule(const Rule& rule, const Table& table) {
  Gate gate{rule.text, GateOutcome::passed};
  const std::vector<ItemRows> items = items_for(rule, table);
  const std::set<std::string> watched = watched_benchmarks(rule, items);
  bool checked_any = false;
  for (const ItemRows& item : items) {
    const bool is_covered = covers(rule, item.first());
    if (!is_covered && !(is_watched_total(rule, item.first()) && watched.contains(item.first().benchmark)))
      continue;
    for (std::optional<Finding>& finding : item.findings()) {
      const bool is_left_out = finding && finding->outcome == GateOutcome::passed;
      checked_any = checked_any || (is_covered && !is_left_out);
      if (!finding || (!is_covered && finding->outcome != GateOutcome::tripped)) continue;
      worsen(gate, finding->outcome);
      gate.findings.push_back(std::move(*finding));
    }
  }
  std::ranges::stable_sort(gate.findings, std::greater(),
                           [](const Finding& finding) { return gravity(finding.outcome); });

  const bool may_cover_unmeasured = rule.pattern.empty() || !checked_any || contains(rule.pattern, "*");
  if (rule.metric->section == Section::runtime && may_cover_unmeasured) gate.unmeasured = table.unmeasured;
  // Kernels that came and went are a whole answer to a rule without a pattern; cases that all were skipped
  // are none.
  const bool has_answer = checked_any || (rule.pattern.empty() && rule.metric->section == Section::code &&
                                          !gate.findings.empty());
  gate.matched_nothing = !has_answer && gate.unmeasured.empty();
  if (gate.matched_nothing || !gate.unmeasured.empty()) worsen(gate, GateOutcome::unchecked);
  return gate;
}

}  // namespace

int gravity(GateOutcome outcome) {
  return outcome == GateOutcome::tripped ? 2 : outcome == GateOutcome::unchecked ? 1 : 0;
}

bool covers(const Rule& rule, const Row& row) {
  return rule.pattern.empty() ? !row.secondary : selects(rule.pattern, row.benchmark, row.item);
}

bool is_watched_total(const Rule& rule, const Row& row) {
  return rule.metric == "time" && (row.role == Role::process || row.role == Role::all_kernels);
}

GateOutcome judge(const Rule& rule, const Row& row, const Row* baseline) {
  if (rule.metric == "code") {
    return row.reason<CodeChange>() != nullptr ? tripped_if(code_distance(row.verdict) > rule.limit)
                                               : GateOutcome::unchecked;
  }
  if (rule.metric == "output") {
    const std::optional<int> distance = output_distance(row.verdict);
    return distance ? tripped_if(*distance > rule.limit) : GateOutcome::unchecked;
  }
  if (!row.value) return GateOutcome::unchecked;
  const bool has_baseline = baseline != nullptr && baseline->value;
  if (has_baseline && rule.metric->tested != Tested::never)
    return judge_by_interval(rule, row, *baseline->value);
  const GateOutcome outcome =
      has_baseline ? tripped_if(exceeds(rule, *row.value, *baseline->value)) : judge_alone(rule, row);
  // A stack that has newly lost its bound may pass any limit.
  const bool lost_bound =
      row.has(Remark::stack_unbounded) && !(has_baseline && baseline->has(Remark::stack_unbounded));
  return outcome == GateOutcome::passed && lost_bound ? GateOutcome::unchecked : outcome;
}

std::vector<Gate> apply_rules(const std::vector<Rule>& rules, const Table& table) {
  std::vector<Gate> gates;
  gates.reserve(rules.size());
  for (const Rule& rule : rules) gates.push_back(apply_rule(rule, table));
  return gates;
}

}  // namespace cubench
