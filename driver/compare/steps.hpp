// Finds where a series of times from separate runs moved to another level.
#pragma once

#include "compare/unpaired.hpp"

namespace cubench {

// With fewer, the runs say too little of how they scatter.
constexpr size_t kLeastRunsForSteps = 5;

struct LevelChange {
  size_t at;      // the first time at the new level
  double before;  // the old level
  Row judged;     // the new level, with its ratio, interval and verdict
};

// At most three, in order; each is decided against the scatter of the runs about their levels. `runs` are at
// least kLeastRunsForSteps, with times above zero.
std::vector<LevelChange> level_changes(const std::vector<Timing>& runs, const UnpairedTest& test);

}  // namespace cubench
