// What the compile and run-time rows share: paired times become a ratio, an interval and a verdict.
#pragma once

#include "model/table.hpp"
#include "stats/sequential.hpp"

namespace cubench {

// The test for each of `comparisons` comparisons that share `risk`.
SequentialTest shared_test(double risk, size_t comparisons);

// A variant's time and the baseline's, round by round. All are above zero.
struct PairedTimes {
  Sample times{};
  Sample baseline{};
  // The worth of the last digit, where they were printed.
  double resolution = 0;
  double baseline_resolution = 0;
};

// Sets the row's value, spread and rounds.
void describe_times(Row& row, const Sample& times);

// Sets the row's ratio, interval and verdict, and says why if it is undecided. `round_time` is what one more
// round would take.
void compare_times(Row& row, const PairedTimes& paired, const SequentialTest& test, double threshold,
                   Seconds round_time = {});

Verdict verdict_of(const std::optional<Interval>& interval, double threshold);

// The row as endless rounds would leave it: with the interval that its printed digits alone give.
Row without_noise(Row row);

// Sets the ratio of a figure that needs no interval.
void compare_exactly(Row& row, std::optional<double> baseline);

}  // namespace cubench
