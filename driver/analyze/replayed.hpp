// Makes a ratio, an interval and a verdict from replayed rounds, and rows from what the kernels wrote.
#pragma once

#include <span>

#include "analyze/rounds.hpp"
#include "stats/sequential.hpp"

namespace cubench {

// A kernel may be decided by its replayed rounds or by its process rounds, so the two share its risk.
constexpr size_t kTestsOfReplayedCase = 2;
// The shortest kernels, which together hold this much of a program's GPU time, are not worth another run of
// it.
constexpr double kMinorShare = 0.01;

// `row` has what the whole runs alone gave. Nothing if the two series have no replayed round in common.
std::optional<Row> compare_replayed(Row row, const Series& series, const Series& baseline,
                                    const SequentialTest& test, double threshold);

// For one benchmark's rows: decides the sum of the kernels from their intervals, and marks the minor kernels.
void complete_replayed_rows(std::span<Row> rows, double threshold);

// `row` is blank. `copied_back` is the variant's check of that, which stands in where a kernel has none.
Row output_row(Row row, const Series& series, const std::optional<OutputCheck>& copied_back);

// How far an `output` verdict is from `identical`; nothing for any other verdict.
std::optional<int> output_distance(Verdict verdict);

// Makes the row of a kernel that is the same in code and launches `same`, unless its one run shows that its
// data has changed its time. Returns whether it did.
bool settle_unchanged(Row& row, double threshold);

}  // namespace cubench
