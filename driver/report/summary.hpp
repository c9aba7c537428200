// The answer for each variant, in figures and in one sentence.
#pragma once

#include "model/table.hpp"

namespace cubench {

using Counts = std::map<Verdict, size_t>;

struct Summary {
  std::string variant;

  // The geometric mean of the time ratios, over the cases that every variant passed. A program's cases count
  // once, by their total. The cases' intervals hold all at once, so the means of their ends bound it.
  size_t cases = 0;
  size_t totals = 0;  // how many ratios that leaves
  std::optional<double> ratio, low, high;
  Counts verdicts;  // of all cases but the secondary ones

  // CPU time, summed over the sources and links that every variant compiled.
  std::optional<double> compile_time, compile_ratio, compile_low, compile_high, compile_spread;
  Verdict compile_verdict = Verdict::none;
  bool cached = false;
  size_t failed_compiles = 0;

  Counts kernels;
  std::string text;
};

// What the whole table shows about the programs' answers, whatever part of it is printed; "" if nothing.
std::string answers_of(const Table& table);

// For each variant, the baseline too. The baseline has a text only if it stands alone or has failures.
std::vector<Summary> summarize(const Table& table, const std::string& answers);

}  // namespace cubench
