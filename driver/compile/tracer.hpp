// Builds the CUPTI tracer into a run folder, so that every variant is timed by the same code.
#pragma once

#include "compile/job.hpp"
#include "toolchain/discover.hpp"

namespace cubench {

// Returns why there is none; "" on success.
std::string build_tracer(const BuildJob& job, const Inventory& inventory);

bool has_cupti(const Toolkit& toolkit);

}  // namespace cubench
