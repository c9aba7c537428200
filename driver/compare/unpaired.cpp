#include "compare/unpaired.hpp"

#include <cmath>

#include "analyze/comparison.hpp"
#include "base/format.hpp"
#include "stats/sequential.hpp"
#include "stats/student.hpp"

namespace cubench {
namespace {

// Processes of one binary on an H100 kept offsets that spanned 1.0% of a 120 µs case and 0.37 µs of an 11 µs
// case. With the quarter of the default threshold that a verdict must also clear, these cover both.
constexpr double kDrift = 0.0075;
constexpr double kLaunchOffset = 0.4e-6;
constexpr double kMostOffset = 0.05;  // a case of nanoseconds launches nothing

constexpr double kMedianError = 1.2533;  // over the mean's, for normal noise

double square(double x) {
  return x * x;
}

}  // namespace

// Yuen's standard error, from the variance with the outer fifths pulled in.
Timing timing_of(Sample repetitions) {
  std::ranges::sort(repetitions);
  const size_t count = repetitions.size();
  Timing timing{median(repetitions), static_cast<int>(count)};
  if (count < 2) return timing;
  const size_t cut = count / 5;
  const double least = repetitions[cut];
  const double most = repetitions[count - 1 - cut];
  for (double& time : repetitions) time = std::clamp(time, least, most) / timing.time;
  const double centre = mean(repetitions);
  double squares = 0;
  for (const double time : repetitions) squares += square(time - centre);
  const auto kept = static_cast<double>(count - (2 * cut));
  timing.freedom = kept - 1;
  timing.scatter = std::sqrt(squares / timing.freedom);
  timing.error = kMedianError * timing.scatter / std::sqrt(kept);
  return timing;
}

Timing timing_of(double time, double deviation, int repetitions) {
  Timing timing{time, repetitions};
  if (repetitions < 2 || !(deviation >= 0)) return timing;
  timing.freedom = repetitions - 1;
  timing.scatter = deviation / time;
  timing.error = kMedianError * timing.scatter / std::sqrt(repetitions);
  return timing;
}

UnpairedTest::UnpairedTest(size_t comparisons, double threshold, std::optional<double> noise)
    : risk_(kRuntimeRisk / static_cast<double>(std::max<size_t>(comparisons, 1))),
      threshold_(threshold),
      noise_(noise) {}

// A whole process can sit as far from the next as its repetitions do from each other, and more of them
// would not show it.
double UnpairedTest::allowance(const Timing& timing) const {
  if (noise_) return *noise_;
  if (!timing.one_process) return kDrift;
  return std::max(std::hypot(kDrift, std::min(kLaunchOffset / timing.time, kMostOffset)), 2 * timing.scatter);
}

// Welch's interval.
double UnpairedTest::sampling_margin(const Timing& a, const Timing& b) const {
  const double x = square(a.error.value_or(0));
  const double y = square(b.error.value_or(0));
  const double freedom =
      a.errors_are_pooled
          ? a.freedom
          : square(x + y) / ((square(x) / std::max(a.freedom, 1.0)) + (square(y) / std::max(b.freedom, 1.0)));
  if (!std::isfinite(freedom)) return x + y < 1 ? 0 : HUGE_VAL;
  return student_quantile(std::floor(std::clamp(freedom, 1.0, 1000.0)), risk_) * std::sqrt(x + y);
}

void UnpairedTest::judge(Row& row, const Timing& timing, const Timing& baseline) const {
  constexpr double kWidestMargin = 5;  // a factor of 150 each way says nothing
  row.verdict = Verdict::undecided;
  if (!timing.timer.empty() && !baseline.timer.empty() && timing.timer != baseline.timer) {
    row.reasons.emplace_back(OtherTimers{timing.timer, baseline.timer});
    return;
  }
  row.ratio = timing.time / baseline.time;
  if ((!timing.error || !baseline.error) && !noise_) {
    row.reasons.emplace_back(Remark::noise_unknown);
    return;
  }
  const double margin =
      std::hypot(sampling_margin(timing, baseline), std::max(allowance(timing), allowance(baseline)));
  if (margin > kWidestMargin) {
    row.reasons.emplace_back(Remark::too_few_repetitions);
    return;
  }
  row.rounding = (timing.resolution / timing.time / 2) + (baseline.resolution / baseline.time / 2);
  row.low = *row.ratio * std::exp(-margin - row.rounding);
  row.high = *row.ratio * std::exp(margin + row.rounding);
  row.verdict = verdict_of(Interval{*row.low, *row.high}, threshold_);
  if (row.verdict == Verdict::undecided && row.rounding > threshold_)
    row.reasons.emplace_back(Remark::too_few_digits);
}

}  // namespace cubench
