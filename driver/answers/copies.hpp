// Sets what a variant's program copied back to the host against what the baseline's did.
#pragma once

#include "model/replay.hpp"

namespace cubench {

// One copy from the device to the host.
struct Download {
  std::int64_t number = 0;  // among its process's
  size_t bytes = 0;
  std::string pieces;  // all of a small copy; "" if it could not be read

  bool operator==(const Download&) const = default;
};
using Downloads = std::vector<Download>;

// A check for each copy that both made; none unless all their copies are of the same sizes. A copy whose
// values differ but have the same sum, as partial sums and reordered values do, is `unstable`.
std::vector<OutputCheck> compare_downloads(const Downloads& baseline, const Downloads& variant,
                                           const Leeway& leeway);

// Makes `unstable` each of `checks` whose copy a second run of the same program did not repeat.
void excuse_unrepeated(const Downloads& first, const Downloads& second, const Leeway& leeway,
                       std::vector<OutputCheck>& checks);

}  // namespace cubench
