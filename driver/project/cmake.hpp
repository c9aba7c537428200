// Configures a CMake project so that a variant's toolchain builds it.
#pragma once

#include "project/shim_toolkit.hpp"
#include "project/tree.hpp"

namespace cubench {

// To run in a build folder just below the project's.
Strings cmake_command(const ProjectTree& tree, const ShimToolkit& toolkit);

}  // namespace cubench
