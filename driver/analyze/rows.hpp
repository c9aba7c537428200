// Makes the rows of each section of a table from a run's records.
#pragma once

#include "analyze/pairing.hpp"
#include "analyze/rounds.hpp"
#include "model/table.hpp"
#include "stats/sequential.hpp"

namespace cubench {

using Rows = std::vector<Row>;

void add_code_rows(const Run& run, size_t benchmark, const std::vector<KernelGroup>& groups, Rows& rows);

// Each of the run's `runnable` benchmarks has an equal share of the risk, so that one can be judged, on any
// host, without the others. `groups` supplies the causes and may be empty.
void add_runtime_rows(const Run& run, size_t benchmark, size_t runnable, const Trials& trials,
                      const std::vector<KernelGroup>& groups, Rows& rows);

// In place of those, for a benchmark that is_unchanged.
void add_unchanged_rows(const Run& run, size_t benchmark, Rows& rows);

// The test that each run time of a benchmark gets, where each variant has that many.
SequentialTest runtime_test(const Plan& plan, size_t runnable, size_t tests);
size_t count_tests(const std::vector<CaseRounds>& cases);
size_t count_runnable(const Run& run);

}  // namespace cubench
