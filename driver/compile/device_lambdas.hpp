// Finds out whether a source needs nvcc's --extended-lambda. That costs nvcc a third of a second a compile
// and clang nothing, so as a default it would tilt every compile time.
#pragma once

#include "toolchain/flags.hpp"

namespace cubench {

// Whether the source, or a header of the user's that it includes, marks a lambda __device__ or __host__, by a
// macro too. `flags` give the include folders and macros, and relative paths start at `folder`.
bool has_device_lambda(const std::string& source, const Flags& flags, const Path& folder);

}  // namespace cubench
