#include "stats/tail.hpp"

#include <algorithm>
#include <cmath>

namespace cubench {

std::optional<Tail> find_tail(const Sample& times, const Sample& baseline, const SequentialTest& test,
                              double threshold) {
  constexpr double kFar = 4;  // thresholds or deviations from the median, whichever is more
  constexpr double kLopsided =
      1.4;  // standard deviations of a fair coin; two far rounds against none are that
  // One far round may be the machine's doing. It counts only if it is gross, and until enough rounds lack
  // another.
  constexpr double kGross = 5;  // thresholds by which it moves the mean
  constexpr size_t kEnoughRounds = 24;

  Sample logs;
  for (size_t i = 0; i < times.size(); ++i) logs.push_back(std::log(times[i] / baseline[i]));
  const double middle = median(logs);
  const double mean_ratio = mean(times) / mean(baseline);
  const double shift = std::log(mean_ratio) - middle;
  if (!(std::abs(shift) > std::log1p(threshold))) return std::nullopt;

  const double distance = kFar * std::max(std::log1p(threshold), robust_deviation(logs));
  Sample far_ratios;  // to the median
  for (const double value : logs) {
    if (std::abs(value - middle) > distance) far_ratios.push_back(std::exp(value - middle));
  }
  const auto is_with_shift = [&](double ratio) { return (ratio > 1) == (shift > 0); };
  const size_t with = std::ranges::count_if(far_ratios, is_with_shift);
  const double excess = (2.0 * with) - far_ratios.size();
  const bool is_lone_and_gross = with == 1 && far_ratios.size() == 1 && logs.size() < kEnoughRounds &&
                                 std::abs(shift) > kGross * std::log1p(threshold);
  if (with == 0 || (excess < kLopsided * std::sqrt(far_ratios.size()) && !is_lone_and_gross))
    return std::nullopt;

  const std::optional<Interval> side = test.estimate(far_ratios).interval;
  return Tail{with, mean_ratio, side && is_with_shift(side->low) && is_with_shift(side->high)};
}

}  // namespace cubench
