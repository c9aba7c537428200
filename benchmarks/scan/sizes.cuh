// The sizes of the scan cases, so that every implementation is measured at the same ones.
#pragma once

#include "../common/launch.cuh"

// 2^28 elements; and the number of lists in compact_offsets.
constexpr const char* kHeadlineSum = "268435456";
constexpr const char* kHeadlineOffsets = "100000000";

// 2^10 to 2^30 without the headline size, and one odd size.
inline Sizes other_sum_sizes() {
  return {"1024", "65536", "1048576", "16777216", "100000007", "1073741824"};
}

inline Sizes all_sum_sizes() {
  Sizes sizes = other_sum_sizes();
  sizes.insert(sizes.end() - 1, kHeadlineSum);
  return sizes;
}

// More elements than a 32-bit signed index reaches.
constexpr const char* kBeyondInt32 = "2147483659";

inline Sizes other_offsets_sizes() {
  return {"0", "1000", "1000000"};
}

inline Sizes all_offsets_sizes() {
  Sizes sizes = other_offsets_sizes();
  sizes.emplace_back(kHeadlineOffsets);
  return sizes;
}
