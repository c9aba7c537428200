// The driver's own compiler, which users meet when they ship PTX alone. nvcc makes the PTX, and the machine
// code exists only once the program runs.
#pragma once

#include "toolchain/family.hpp"

namespace cubench {

const Family& jit_family();

}  // namespace cubench
