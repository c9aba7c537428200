// The rows of each section, for one benchmark.
#pragma once

#include "analyze/pairing.hpp"
#include "analyze/rounds.hpp"
#include "model/table.hpp"
#include "stats/sequential.hpp"

namespace cubench {

using Rows = std::vector<Row>;

// The note of a case that has trials and no time.
constexpr const char* kNoUnspoiledRound = "every round was spoiled";

// The test that all the compile times of a run share; `items` counts its sources and links.
SequentialTest compile_test(size_t items, size_t variants);

// The benchmark's sources and its link, in the order first seen.
Strings compile_items(const Run& run, size_t benchmark);

void add_compile_rows(const Run& run, size_t benchmark, const SequentialTest& test, Rows& rows);

void add_code_rows(const Run& run, size_t benchmark, const std::vector<KernelGroup>& groups, Rows& rows);

// Each of the run's `runnable` benchmarks has an equal share of the risk, so that one can be judged, on any
// host, without the others. `groups` supplies the causes and may be empty.
void add_runtime_rows(const Run& run, size_t benchmark, size_t runnable, const Trials& trials,
                      const std::vector<KernelGroup>& groups, Rows& rows);

size_t count_runnable(const Run& run);

}  // namespace cubench
