#include "analyze/comparison.hpp"

namespace cubench {

SequentialTest shared_test(double risk, size_t comparisons) {
  return SequentialTest(risk / static_cast<double>(std::max<size_t>(comparisons, 1)));
}

void describe_times(Row& row, const Sample& times) {
  row.value = median(times);
  row.rounds = static_cast<int>(times.size());
  if (times.size() > 1) row.spread = spread(times);
}

void compare_times(Row& row, const Sample& ratios, const SequentialTest& test, double threshold) {
  static constexpr std::array kVerdicts{Verdict::faster, Verdict::slower, Verdict::same, Verdict::undecided};
  const Estimate estimate = test.estimate(ratios);
  row.ratio = estimate.ratio;
  if (estimate.interval) {
    row.low = estimate.interval->low;
    row.high = estimate.interval->high;
  }
  row.verdict = kVerdicts[static_cast<size_t>(classify(estimate.interval, threshold))];
  if (row.verdict == Verdict::undecided) row.rounds_needed = test.rounds_to_decide(ratios, threshold);
}

void compare_exactly(Row& row, std::optional<double> baseline) {
  if (row.value && baseline && *baseline > 0) row.ratio = *row.value / *baseline;
}

}  // namespace cubench
