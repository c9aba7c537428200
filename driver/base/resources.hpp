// What this process may use, within its affinity mask and the limits of its control groups. Containers and
// Slurm set those.
#pragma once

#include "base/files.hpp"

namespace cubench {

// `root` holds proc/ and sys/.
unsigned usable_cores(const Path& root = "/");
size_t available_memory(const Path& root = "/");

}  // namespace cubench
