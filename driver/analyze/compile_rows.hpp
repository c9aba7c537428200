// The rows of the compile section, and the verdict on their total.
#pragma once

#include "analyze/rows.hpp"

namespace cubench {

// One source, or a benchmark's links, under every variant; null where a variant has none.
struct CompileItem {
  std::string benchmark;
  std::string name;
  std::vector<const Compile*> compiles;
};

// `all_items` counts those of the whole run, which share the risk.
Rows compile_rows(const Plan& plan, const std::vector<CompileItem>& items, size_t all_items);

// For every benchmark.
void add_compile_rows(const Run& run, Rows& rows);

// An item's cpu_time rows: the baseline's, and another variant's.
using CompilePair = std::pair<const Row*, const Row*>;
// The ratio of their sums, in a table of that many variants.
Estimate total_compile_time(const std::vector<CompilePair>& pairs, size_t variants);

}  // namespace cubench
