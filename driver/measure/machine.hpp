// This host as a run records it, and whether its times may be mixed with earlier ones.
#pragma once

#include "measure/gpu.hpp"

namespace cubench {

// `gpu` may be null.
Machine describe_machine(const Gpu* gpu);
std::string cpu_model();

// Ends the sentence "It was begun ..."; "" if it may go on. With `any_card`, another card of the model will
// do.
std::string why_not_continued(const Machine& earlier, const Machine& here, bool any_card);

// Whether all that the run has measured, if anything, was measured on this host as it is now.
bool was_begun_here(const Run& run);

}  // namespace cubench
