// Device functions that ptxas compiles apart from the kernels that call them, as under -rdc=true and -G.
#pragma once

#include "model/build.hpp"

namespace cubench {

// Each kernel's name, registers, stack and shared memory after the device link, from `nvlink -v`. nvlink
// names the architecture only where there are several; else it is `arch`.
std::vector<Kernel> parse_nvlink_log(std::string_view log, const std::string& arch);

// Gives each kernel the code and spills of the functions that it can reach, and the figures that the link's
// own `kernels` hold. Those records and the functions then go.
void link_kernels(Build& build);

}  // namespace cubench
