// Puts each kernel's code in the run folder, and disassembles the kernels that differ between variants.
#pragma once

#include "compile/job.hpp"

namespace cubench {

void store_code(const BuildJob& job, const std::optional<Path>& nvdisasm);

}  // namespace cubench
