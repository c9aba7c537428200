// Intervals from very few rounds, for compile times. A build's files share their noise, so it is learnt from
// all of them together: Student's t on each round's log ratio, with a pooled variance.
#pragma once

#include "stats/sequential.hpp"

namespace cubench {

// A variant's time and the baseline's, round by round. All are above zero.
struct TimesByRound {
  Sample times{};
  Sample baseline{};
};

struct PooledRatio {
  double ratio = 1;
  size_t rounds = 0;
  double error = 0;    // the standard error of its logarithm
  double degrees = 0;  // of freedom; 0 where nothing is known of the noise
};

// For files that were timed in one batch. Each has at least one round.
std::vector<PooledRatio> pool_ratios(const std::vector<TimesByRound>& files);

// `risk` is the chance that it misses, however many rounds it is looked at after.
std::optional<Interval> interval_of(const PooledRatio& pooled, double risk);

// A guess at the rounds in all that would bring a verdict; nothing if no practical number would.
std::optional<size_t> rounds_to_decide(PooledRatio pooled, double risk, double threshold);

struct WeightedRatio {
  double baseline;  // time
  PooledRatio pooled;
  bool is_exact = false;
};

// The ratio of the sums. Parts of unknown noise may be off by a factor of two.
Estimate estimate_total(const std::vector<WeightedRatio>& parts, double risk);

}  // namespace cubench
