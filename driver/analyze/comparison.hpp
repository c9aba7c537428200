// What the compile and run-time rows share: paired times become a ratio, an interval and a verdict.
#pragma once

#include "model/table.hpp"
#include "stats/sequential.hpp"

namespace cubench {

// The test for each of `comparisons` comparisons that share `risk`.
SequentialTest shared_test(double risk, size_t comparisons);

// Sets the row's value, spread and rounds.
void describe_times(Row& row, const Sample& times);

// Sets the row's ratio, interval, verdict and rounds needed.
void compare_times(Row& row, const Sample& ratios, const SequentialTest& test, double threshold);

// Sets the ratio of a figure that needs no interval.
void compare_exactly(Row& row, std::optional<double> baseline);

}  // namespace cubench
