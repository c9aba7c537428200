// Descriptions of a sample. Each needs at least one value.
#pragma once

#include <vector>

namespace cubench {

using Sample = std::vector<double>;

double mean(const Sample& values);
double median(Sample values);
// The mean of the middle half: as robust as the median, and finer than a timer's tick.
double midmean(Sample values);
// The standard deviation as the median absolute deviation estimates it.
double robust_deviation(const Sample& values);
// Half the range, relative to the median; 0 if that is 0.
double spread(const Sample& values);

}  // namespace cubench
