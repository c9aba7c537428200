// An interval for the median ratio that stays valid however often it is looked at.
#pragma once

#include <cstddef>
#include <optional>

#include "stats/describe.hpp"

namespace cubench {

// The chance that any interval of a table misses, split between its run times and its compile times.
constexpr double kRuntimeRisk = 0.04;
constexpr double kCompileRisk = 0.01;

struct Interval {
  double low;
  double high;
};

struct Estimate {
  double ratio = 1;
  std::optional<Interval> interval;  // nothing before the test's first look
};

enum class Change { faster, slower, same, undecided };

// `same` if the interval lies within ±threshold; `faster` or `slower` if wholly beyond a quarter of that.
Change classify(const std::optional<Interval>& interval, double threshold);

// A sign test with planned looks: at look j, the interval leaves out the j lowest and j highest ratios, and
// is cut to what earlier looks gave. One of its ends misses the true median there for the first time only if
// exactly j rounds fell on that side, and that chance is binomial whatever the noise's shape. Look j comes at
// the first round where the chance fits within a share of the risk not yet spent: 0.6 for the first look,
// then 1/(j+2).
class SequentialTest {
 public:
  // `risk` is the chance that one comparison's interval ever misses the true median.
  explicit SequentialTest(double risk);

  // The number of rounds at look j.
  [[nodiscard]] size_t look(size_t j) const;

  // From each round's ratio, in the order measured; there must be at least one.
  [[nodiscard]] Estimate estimate(const Sample& ratios) const;

  // A guess at the rounds in all that would bring a verdict; nothing if no practical number would.
  [[nodiscard]] std::optional<size_t> rounds_to_decide(const Sample& ratios, double threshold) const;

 private:
  void plan_next_look() const;

  // Looks are planned as they are needed.
  mutable std::vector<size_t> looks_;
  mutable Sample chances_{1.0};  // of k rounds on one side of the median so far, with no miss yet
  mutable double unspent_;
};

}  // namespace cubench
