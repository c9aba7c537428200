// Carries out one nvcc command line with a variant's toolchain, which may be clang's.
#pragma once

#include "project/shim_toolkit.hpp"

namespace cubench {

// Returns the exit status.
int act_as_nvcc(const ShimToolkit& shim, const Strings& arguments);

}  // namespace cubench
