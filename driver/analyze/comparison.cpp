#include "analyze/comparison.hpp"

#include "stats/tail.hpp"

namespace cubench {
namespace {

// Each round's ratio, with both times moved by half a last digit: up for `side` 1, down for -1.
Sample ratios_of(const PairedTimes& paired, double side) {
  Sample ratios;
  for (size_t i = 0; i < paired.times.size(); ++i) {
    const double time = std::max(paired.times[i] + (side * paired.resolution / 2), paired.times[i] / 2);
    const double baseline =
        std::max(paired.baseline[i] - (side * paired.baseline_resolution / 2), paired.baseline[i] / 2);
    ratios.push_back(time / baseline);
  }
  return ratios;
}

// Widens the interval until it holds the ratio of the totals too.
void allow_for_tail(Row& row, const PairedTimes& paired, const SequentialTest& test, double threshold) {
  const std::optional<Tail> tail = find_tail(paired.times, paired.baseline, test, threshold);
  if (!tail || (*row.low <= tail->mean_ratio && tail->mean_ratio <= *row.high)) return;
  row.low = std::min(*row.low, tail->mean_ratio);
  row.high = std::max(*row.high, tail->mean_ratio);
  row.reasons.emplace_back(
      UnevenRounds{tail->far, paired.times.size(), tail->mean_ratio, tail->is_systematic});
}

Verdict verdict_for(const Row& row, double threshold) {
  return row.low ? verdict_of(Interval{*row.low, *row.high}, threshold) : Verdict::undecided;
}

}  // namespace

SequentialTest shared_test(double risk, size_t comparisons) {
  return SequentialTest(risk / static_cast<double>(std::max<size_t>(comparisons, 1)));
}

void describe_times(Row& row, const Sample& times) {
  row.value = median(times);
  row.rounds = static_cast<int>(times.size());
  if (times.size() > 1) row.spread = spread(times);
}

Verdict verdict_of(const std::optional<Interval>& interval, double threshold) {
  switch (classify(interval, threshold)) {
    case Change::faster:
      return Verdict::faster;
    case Change::slower:
      return Verdict::slower;
    case Change::same:
      return Verdict::same;
    default:
      return Verdict::undecided;
  }
}

Row without_noise(Row row) {
  row.low = *row.ratio / (1 + row.rounding);
  row.high = *row.ratio * (1 + row.rounding);
  return row;
}

void compare_times(Row& row, const PairedTimes& paired, const SequentialTest& test, double threshold,
                   Seconds round_time) {
  const Sample ratios = ratios_of(paired, 0);
  const Estimate estimate = test.estimate(ratios);
  row.ratio = estimate.ratio;
  row.rounding = (median(ratios_of(paired, 1)) / median(ratios)) - 1;
  if (estimate.interval) {
    const bool is_exact = row.rounding == 0;
    row.low =
        std::min(estimate.ratio, (is_exact ? estimate : test.estimate(ratios_of(paired, -1))).interval->low);
    row.high =
        std::max(estimate.ratio, (is_exact ? estimate : test.estimate(ratios_of(paired, 1))).interval->high);
    allow_for_tail(row, paired, test, threshold);
  }
  row.verdict = verdict_for(row, threshold);
  if (row.verdict != Verdict::undecided || row.reason<UnevenRounds>() != nullptr) return;

  if (verdict_for(without_noise(row), threshold) == Verdict::undecided) {
    row.reasons.emplace_back(Remark::too_few_digits);
  } else if (const std::optional<size_t> total = test.rounds_to_decide(ratios, threshold)) {
    const size_t more = *total - ratios.size();
    row.reasons.emplace_back(MoreRounds{*total, more, round_time * static_cast<double>(more)});
  } else {
    row.reasons.emplace_back(Remark::too_noisy);
  }
}

void compare_exactly(Row& row, std::optional<double> baseline) {
  if (row.value && baseline && *baseline > 0) row.ratio = *row.value / *baseline;
}

}  // namespace cubench
