#include "report/sentences.hpp"

#include <cmath>
#include <set>

#include "base/format.hpp"
#include "report/numbers.hpp"

namespace cubench {
namespace {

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

std::string compile_clause(const Summary& summary, const Summary& baseline) {
  if (!summary.compile_time) return "";
  const std::string part =
      summary.compiles < baseline.compiles
          ? formatted(" over the {} that both have", counted(summary.compiles, "compile"))
          : "";
  if (summary.compile_low) {
    return formatted("compile time {}{}, {}{}",
                     change_text(*summary.compile_ratio, summary.compile_low, summary.compile_high), part,
                     name_of(summary.compile_verdict), summary.cached ? " (from the cache)" : "");
  }
  Strings remarks{summary.compile_spread ? "spread " + spread_text(*summary.compile_spread) : "timed once"};
  if (summary.cached) remarks.emplace_back("from the cache");
  const std::string figure = summary.compile_ratio ? change_text(*summary.compile_ratio, {}, {})
                                                   : quantity(*summary.compile_time, "s", 0.1);
  return formatted("compile time about {}{} ({})", figure == "0%" ? "the same" : figure, part,
                   join(remarks, ", "));
}

std::string kernel_clause(const Summary& summary) {
  using enum Verdict;
  Strings kernels = list_counts(summary.kernels, {different, rescheduled, identical, none});
  if (kernels.empty()) return "";
  if (!summary.outlooks.empty()) kernels[0] += " (" + outlooks_text(summary.outlooks) + ")";
  return "kernels: " + join(kernels, ", ");
}

// Such as "registers: 20 higher, 12 lower, 25 equal"; by verdicts, where the metric has them.
std::string metric_clause(const Table& table, const std::vector<Item>& items, Metric metric,
                          const std::string& variant) {
  Counts verdicts;
  size_t higher = 0;
  size_t lower = 0;
  size_t equal = 0;
  for (const Item& item : items) {
    const Row* row = item.find(metric, variant);
    const Row* base = item.find(metric, table.baseline);
    if (row == nullptr || base == nullptr || row->secondary) continue;
    if (row->verdict != Verdict::none) {
      ++verdicts[row->verdict];
    } else if (row->value && base->value) {
      ++(*row->value > *base->value ? higher : *row->value < *base->value ? lower : equal);
    }
  }
  using enum Verdict;
  Strings parts = list_counts(verdicts, {wrong, slower, faster, same, undecided, unstable, close, identical});
  for (const auto& [count, word] : {std::pair{higher, "higher"}, {lower, "lower"}, {equal, "equal"}}) {
    if (count > 0) parts.push_back(formatted("{} {}", count, word));
  }
  return parts.empty() ? "" : formatted("{}: {}", metric->name, join(parts, ", "));
}

// For the sections that --metric has left without the metric that their usual clause is about.
Strings selection_clauses(const Table& table, const std::vector<Item>& items, const std::string& variant) {
  std::set<Metric> metrics;
  for (const Row& row : table.rows) {
    if (table.is_selection && !is_absent(row)) metrics.insert(row.metric);
  }
  Strings clauses;
  for (const Metric metric : metrics) {
    if (!metrics.contains(Metric::leading(metric->section)))
      clauses.push_back(metric_clause(table, items, metric, variant));
  }
  return clauses;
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

std::string sentence(const Table& table, const std::vector<Item>& items, const Summary& summary,
                     const Summary& base, const std::string& answers) {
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
    clauses.push_back(compile_clause(summary, base));
    if (!summary.kernels.empty()) clauses.push_back(counted(total(summary.kernels), "kernel"));
  } else {
    clauses.push_back(runtime_clause(summary));
    clauses.push_back(wall_clause(table, summary));
    clauses.push_back(compile_clause(summary, base));
    clauses.push_back(kernel_clause(summary));
    append(clauses, selection_clauses(table, items, summary.variant));
  }
  clauses.push_back(answers);
  std::erase(clauses, "");
  return formatted("{}{}: {}", summary.variant, is_baseline ? "" : " against " + table.baseline,
                   clauses.empty() ? (is_baseline ? counted(items.size(), "item") : "nothing to compare")
                                   : join(clauses, "; "));
}

std::string outlooks_text(const std::map<Outlook, size_t>& outlooks) {
  Strings parts;
  for (const Outlook outlook : {Outlook::worse, Outlook::better, Outlook::mixed}) {
    if (outlooks.contains(outlook))
      parts.push_back(formatted("{} {}", outlooks.at(outlook), name_of(outlook)));
  }
  return join(parts, ", ");
}

Strings cause_sentences(const Summary& summary) {
  constexpr size_t kMostCauses = 5;
  Strings sentences;
  for (const Outlook outlook : {Outlook::worse, Outlook::better}) {
    if (!summary.causes.contains(outlook)) continue;
    std::multimap<size_t, std::string, std::greater<>> commonest;
    for (const auto& [label, kernels] : summary.causes.at(outlook)) commonest.emplace(kernels, label);
    Strings parts;
    for (const auto& [kernels, label] : commonest)
      parts.push_back(
          formatted("{} ({})", label, parts.empty() ? counted(kernels, "kernel") : std::to_string(kernels)));
    if (parts.size() > kMostCauses + 1) {
      parts[kMostCauses] = "and " + counted(parts.size() - kMostCauses, "rarer cause");
      parts.resize(kMostCauses + 1);
    }
    sentences.push_back(
        formatted("Code looks {} under {}: {}", name_of(outlook), summary.variant, join(parts, ", ")));
  }
  return sentences;
}

std::string ranking_sentence(const std::vector<Summary>& summaries) {
  Strings places;
  for (const Summary& summary : in_ranked_order(summaries)) {
    if (summary.rank > 0) places.push_back(formatted("{}. {}", summary.rank, summary.variant));
  }
  if (summaries.size() < 3 || places.empty()) return "";
  return formatted("By {}: {}", are_ranked_by_run_time(summaries) ? "run time" : "compile time",
                   join(places, ", "));
}

}  // namespace cubench
