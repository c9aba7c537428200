// Finds rounds that lie far to one side. A median passes over them, but a variant that is five times slower
// in every fourth process is not the same as its baseline.
#pragma once

#include "stats/sequential.hpp"

namespace cubench {

struct Tail {
  size_t far = 0;              // rounds on that side
  double mean_ratio = 1;       // of the variant's total time to the baseline's
  bool is_systematic = false;  // `test` shows that it is not chance
};

// From the two times of each round. Nothing unless the far rounds favour one side and move the mean by more
// than `threshold`.
std::optional<Tail> find_tail(const Sample& times, const Sample& baseline, const SequentialTest& test,
                              double threshold);

}  // namespace cubench
