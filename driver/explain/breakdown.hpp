// Divides a compile's recorded time among its headers, templates and kernels. A separate compile, with the
// compiler's traces on, gives the shares; so the traces slow nothing that is timed.
#pragma once

#include "model/breakdown.hpp"
#include "model/build.hpp"
#include "toolchain/family.hpp"

namespace cubench {

// Only its costs and what is missing. A source that no longer compiles is bad input.
Breakdown break_down(Toolchain toolchain, CompileRequest request, const Compile& recorded);

}  // namespace cubench
