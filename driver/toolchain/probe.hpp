// Shows whether a toolchain works, by compiling a kernel with it. The result is cached.
#pragma once

#include "model/toolchain.hpp"

namespace cubench {

// The variant's flags play no part.
Probe probe(Toolchain toolchain);

// Changes when any of the toolchain's four parts, its PTX filter or its environment does.
std::string toolchain_identity(const Toolchain& toolchain);

}  // namespace cubench
