// Ratios of times that were not measured side by side. The log ratio's margin is the root of the sum of two
// squares: Welch's t interval of the repetitions, and an allowance for what differs between runs.
#pragma once

#include "model/table.hpp"
#include "stats/describe.hpp"

namespace cubench {

// One case's time on one side. Errors are relative to `time`.
struct Timing {
  double time = 0;
  int repetitions = 0;
  std::optional<double> error{};  // the standard error; nothing from one repetition
  double freedom = 0;             // its degrees of freedom
  double scatter = 0;             // the standard deviation of one repetition, if all are of one process
  bool one_process = true;
  bool errors_are_pooled = false;  // both sides' come from one estimate, which has `freedom`
  double resolution = 0;           // as in CaseResult
  std::string timer{};             // times of two different timers are not compared; "" where it is not known
};

// The median of repetitions, each above zero, with an error that one outlier in five does not move.
Timing timing_of(Sample repetitions);
// From a mean or a median, the standard deviation and the count.
Timing timing_of(double time, double deviation, int repetitions);

class UnpairedTest {
 public:
  // `noise` replaces the allowance for what differs between runs and shows in none of them.
  UnpairedTest(size_t comparisons, double threshold, std::optional<double> noise);

  // Sets the row's ratio, interval, verdict and note.
  void judge(Row& row, const Timing& timing, const Timing& baseline) const;

 private:
  [[nodiscard]] double allowance(const Timing& timing) const;
  [[nodiscard]] double sampling_margin(const Timing& a, const Timing& b) const;

  double risk_;
  double threshold_;
  std::optional<double> noise_;
};

}  // namespace cubench
