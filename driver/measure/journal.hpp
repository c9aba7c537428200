// What replay did in the baseline's processes.
//
// Each process leaves a file of tab-separated lines. ID is a kernel's in the orders, VARIANT is -1 for the
// baseline or for all, the sets of replay/terms.hpp are numbers, and times are seconds:
//   round ID TIME_IN_PROGRAM "VARIANT TIME ..."
//   output ID VARIANT AGREEMENT FLAW LAUNCHES CHANGED_MEMORY ERROR DIFFERING VALUES ELEMENT IS_GUESS ARGUMENT
//   VARIABLE
//          "INDEX BASELINE_BITS VARIANT_BITS ..."
//   obstacle ID VARIANT OBSTACLE | setback ID OBSTACLE (for one launch) | pause TIME
//   abort ID VARIANT OBSTACLE (the process has ended itself; with no obstacle, on poisoned memory)
#pragma once

#include <map>

#include "base/files.hpp"
#include "base/units.hpp"
#include "model/replay.hpp"

namespace cubench {

constexpr int kNoVariant = -1;

struct ReplayRound {
  Seconds time_in_program{};    // of that launch, in the first variant's own run
  std::map<int, double> times;  // by variant
};

struct KernelJournal {
  std::vector<ReplayRound> rounds;
  std::map<int, OutputCheck> outputs;
  std::map<int, Obstacle> obstacles;
  Obstacle setback = Obstacle::not_reached;  // the last
};

struct Abort {
  size_t kernel;
  int variant;
  Obstacle obstacle;
};

struct Journal {
  std::map<size_t, KernelJournal> kernels;
  Seconds pause{};  // how much longer the program took
  std::optional<Abort> abort;
};

// From the lines of all processes. What is malformed, as a line that was cut short is, is passed over.
Journal parse_journal(std::string_view text);
Journal read_journal(const Path& folder);

}  // namespace cubench
