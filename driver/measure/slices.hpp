// What to ask of a harness program, and whether to believe its answer.
#pragma once

#include "measure/harness_program.hpp"

namespace cubench {

// What a noisy case's slice may take. Where each trial starts a process, that costs a tenth of a second
// anyway; where all share one, more rounds serve better.
constexpr Seconds kLongestSlice{0.025};
constexpr Seconds kLongestSharedSlice{0.008};

// For a case of this time and noise: enough to bring the slice's own error well within the threshold.
std::int64_t launches_for(Seconds time, double noise, double threshold, Seconds longest, bool stubborn);

// One for each of the named cases, as long as its earlier rounds call for.
std::vector<Slice> slices_for(const Strings& cases, const Round& round, bool shares_process);
// One for each ceiling that the cases so far can be set against, and the machine lacks.
std::vector<Slice> missing_ceilings(const Round& round);

// Why the result cannot be true of this card; "" if it can.
std::string beyond_limit(const CaseResult& result, const Gpu& gpu, int gpus);

}  // namespace cubench
