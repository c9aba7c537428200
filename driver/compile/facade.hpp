// Carries out one nvcc command line with a variant's toolchain, which may be clang's.
#pragma once

#include "compile/view.hpp"

namespace cubench {

// Returns the exit status.
int act_as_nvcc(const View& view, const Strings& arguments);

// Where a link's objects call clang's OpenMP runtime, puts that in the place of gcc's. Only clang finds it.
bool switch_to_llvm_openmp(const Toolchain& toolchain, Strings& arguments);

}  // namespace cubench
