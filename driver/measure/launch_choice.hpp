// Chooses the launches of a kernel at which replay holds the program.
#pragma once

#include "measure/trace.hpp"

namespace cubench {

struct ChosenLaunch {
  int rounds = 0;
  Seconds time{};  // in the run that it was drawn from
};

// By their numbers. A launch's chance of a round is its share of the kernel's time, and the rounds are spread
// evenly over the sizes of launch and, within each, over the run. The first launch is always among them, with
// no round unless it is drawn: later ones often write what is already there, which would hide a variant that
// writes nothing.
std::map<std::uint64_t, ChosenLaunch> choose_launches(std::vector<SampledLaunch> sample, int rounds,
                                                      std::uint64_t seed);

// What one round costs for each build, on average.
Seconds time_of_round(const std::vector<SampledLaunch>& sample);

}  // namespace cubench
