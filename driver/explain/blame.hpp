// Whether the front end or ptxas made a difference, by giving each variant's PTX to the other's ptxas.
#pragma once

#include "explain/subject.hpp"

namespace cubench {

enum class Culprit { front_end, ptxas, both, unknown };

// `old_ptx` is the baseline's PTX through the variant's ptxas, and `new_ptx` the reverse; null where that
// ptxas refused it.
Culprit culprit_of(const Kernel& before, const Kernel& after, const Kernel* old_ptx, const Kernel* new_ptx);

// The verdict, then a line for each crossing.
std::string blame(const Subject& subject);

}  // namespace cubench
