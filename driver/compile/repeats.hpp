// Times compiles again, the variants of one source side by side.
#pragma once

#include "compile/job.hpp"

namespace cubench {

// A compile that has its first sample, with the calls that made it. Without those it is not repeated.
struct TimedCompile {
  Compile* compile = nullptr;
  std::vector<Recipe> calls{};
  Environment environment{};  // that they need beyond their toolchain's
};

// One source, or the links, under every variant.
using TimedItem = std::vector<TimedCompile>;

// With a number of rounds in the job's options, each item gets that many. Else an item is repeated only while
// that may bring a verdict on it or on the total, and within an allowance. The run has about `all_items`.
void repeat_compiles(const BuildJob& job, const std::vector<TimedItem>& items, size_t all_items);

}  // namespace cubench
