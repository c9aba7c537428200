// The one case in which a few rounds decide. The cubench program includes this file too.
//
// The sign test needs about a dozen rounds whatever they show, and a dozen launches of a long kernel can
// outlast its whole program. But nothing except the code makes a launch of many milliseconds a tenth longer,
// three times in a row and by nearly the same amount.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace cubench {

constexpr double kLongLaunchSeconds = 0.01;

// `ratios` are those of a long kernel's rounds.
inline bool is_gross_change(const std::vector<double>& ratios) {
  constexpr size_t kFewestRounds = 3;
  constexpr double kLeastChange = 0.1;
  constexpr double kMostScatter = 0.125;  // of the change
  if (ratios.size() < kFewestRounds) return false;
  const double low = std::log(*std::min_element(ratios.begin(), ratios.end()));
  const double high = std::log(*std::max_element(ratios.begin(), ratios.end()));
  const double change = std::max(low, -high);
  return change > kLeastChange && high - low < kMostScatter * change;
}

}  // namespace cubench
