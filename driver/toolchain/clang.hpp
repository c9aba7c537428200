// LLVM's CUDA compiler, on a toolkit's headers and ptxas.
#pragma once

#include "toolchain/family.hpp"

namespace cubench {

const Family& clang_family();

}  // namespace cubench
