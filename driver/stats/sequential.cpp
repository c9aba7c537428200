#include "stats/sequential.hpp"

#include <algorithm>

namespace cubench {

Change classify(const std::optional<Interval>& interval, double threshold) {
  if (!interval) return Change::undecided;
  if (interval->low >= 1 - threshold && interval->high <= 1 + threshold) return Change::same;
  if (interval->low > 1 + (threshold / 4)) return Change::slower;
  if (interval->high < 1 - (threshold / 4)) return Change::faster;
  return Change::undecided;
}

SequentialTest::SequentialTest(double risk) : unspent_(risk / 2) {}

// One end of the interval first misses at look j when exactly j rounds have fallen on its side of the median.
// The look comes at the first round where the chance of that fits its share of the unspent risk.
void SequentialTest::plan_next_look() const {
  constexpr double kFirstShare = 0.6;  // most comparisons end at the first look
  const size_t j = looks_.size();
  const double allowed = unspent_ * (j == 0 ? kFirstShare : 1.0 / static_cast<double>(j + 2));
  do {
    chances_.push_back(0);
    for (size_t k = chances_.size() - 1; k > 0; --k) chances_[k] = (chances_[k] + chances_[k - 1]) / 2;
    chances_[0] /= 2;
  } while (chances_[j] > allowed);
  unspent_ -= chances_[j];
  chances_[j] = 0;
  looks_.push_back(chances_.size() - 1);
}

size_t SequentialTest::look(size_t j) const {
  while (looks_.size() <= j) plan_next_look();
  return looks_[j];
}

Estimate SequentialTest::estimate(const Sample& ratios) const {
  Estimate result{median(ratios), std::nullopt};
  Sample sorted;
  for (size_t j = 0; look(j) <= ratios.size(); ++j) {
    while (sorted.size() < look(j)) {
      const double ratio = ratios[sorted.size()];
      sorted.insert(std::upper_bound(sorted.begin(), sorted.end(), ratio), ratio);
    }
    const Interval now{sorted[j], sorted[sorted.size() - 1 - j]};
    // All looks hold at once, so their common part does. If they have none, the ratio itself has drifted.
    const Interval before = result.interval.value_or(now);
    const Interval common{std::max(before.low, now.low), std::min(before.high, now.high)};
    result.interval = common.low <= common.high ? common : now;
  }
  if (result.interval) result.ratio = std::clamp(result.ratio, result.interval->low, result.interval->high);
  return result;
}

std::optional<size_t> SequentialTest::rounds_to_decide(const Sample& ratios, double threshold) const {
  constexpr size_t kMostRounds = 2000;
  // The share of rounds on the wrong side of the margin that is easiest to clear.
  const auto share = [&](auto is_astray) {
    return static_cast<double>(std::count_if(ratios.begin(), ratios.end(), is_astray)) /
           static_cast<double>(ratios.size());
  };
  const double astray = std::min({share([&](double ratio) { return ratio <= 1 + (threshold / 4); }),
                                  share([&](double ratio) { return ratio >= 1 - (threshold / 4); }),
                                  std::max(share([&](double ratio) { return ratio > 1 + threshold; }),
                                           share([&](double ratio) { return ratio < 1 - threshold; }))});
  for (size_t j = 0; look(j) <= kMostRounds; ++j) {
    const auto rounds = static_cast<double>(look(j));
    if (look(j) > ratios.size() && astray * rounds <= static_cast<double>(j) + 0.5) return look(j);
  }
  return std::nullopt;
}

}  // namespace cubench
