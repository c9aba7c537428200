// Works out a kernel's theoretical occupancy without a GPU.
#pragma once

#include "model/build.hpp"

namespace cubench {

// The share of a multiprocessor's warps that the kernel's registers, barriers and static shared memory leave
// room for, in blocks of its __launch_bounds__, else of 256 threads. Nothing for an unknown architecture or
// an unlinked kernel.
std::optional<double> occupancy(const Kernel& kernel);

}  // namespace cubench
