#include "stats/describe.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cubench {

double mean(const Sample& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double median(Sample values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double midmean(Sample values) {
  std::sort(values.begin(), values.end());
  const auto quarter = static_cast<std::ptrdiff_t>((values.size() + 1) / 4);
  return mean({values.begin() + quarter, values.end() - quarter});
}

double robust_deviation(const Sample& values) {
  constexpr double kNormalScale = 1.4826;
  const double middle = median(values);
  Sample distances;
  for (const double value : values) distances.push_back(std::abs(value - middle));
  return kNormalScale * median(distances);
}

double spread(const Sample& values) {
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  const double middle = median(values);
  return middle > 0 ? (*most - *least) / 2 / middle : 0;
}

}  // namespace cubench
