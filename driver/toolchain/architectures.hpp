// Which GPU architectures a compile is for. The run names them, but a benchmark's sm_90a stays sm_90a, since
// its source may hold other code for that than for sm_90.
#pragma once

#include "model/toolchain.hpp"
#include "toolchain/flags.hpp"

namespace cubench {

// The toolchain's, each with the suffix that `flags` give it, if any; or its one PTX target.
Strings target_archs(const Toolchain& toolchain, const Flags& flags);

// The virtual architecture of flags that ask for PTX and no machine code, such as -arch=compute_75; else "".
std::string ptx_target_of(const Flags& flags);

}  // namespace cubench
