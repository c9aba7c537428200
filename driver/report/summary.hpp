// The answer for each variant, in figures.
#pragma once

#include "report/items.hpp"

namespace cubench {

using Counts = std::map<Verdict, size_t>;

// Each total is over what both the variant and the baseline have.
struct Summary {
  std::string variant;

  // The geometric mean of the time ratios. A program's cases count once, by their total. The cases' intervals
  // hold all at once, so the means of their ends bound it.
  size_t cases = 0;
  size_t totals = 0;  // how many ratios that leaves
  std::optional<double> ratio, low, high;
  Counts verdicts;  // of all cases but the secondary ones

  // CPU time, summed over sources and links.
  size_t compiles = 0;
  std::optional<double> compile_time, compile_ratio, compile_low, compile_high, compile_spread;
  Verdict compile_verdict = Verdict::none;
  bool cached = false;
  size_t failed_compiles = 0;

  Counts kernels;
  std::map<Outlook, size_t> outlooks;
  std::map<Outlook, std::map<std::string, size_t>> causes;  // kernels by cause_label, for worse and better

  // One more than the variants that are surely ahead of it; 0 if it lacks cases or an interval.
  size_t rank = 0;
  std::string text;
};

// For each variant, the baseline too, without rank or text. `items` are the table's, or some of them.
std::vector<Summary> figures_of(const Table& table, const std::vector<Item>& items);

// With ranks and texts. The baseline has a text only if it stands alone or has failures.
std::vector<Summary> summarize(const Table& table, const std::string& answers);

// Ranks are by run time if there is any, else by compile time.
bool are_ranked_by_run_time(const std::vector<Summary>& summaries);
// The best first, and those without a rank last.
std::vector<Summary> in_ranked_order(std::vector<Summary> summaries);

}  // namespace cubench
