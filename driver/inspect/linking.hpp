// Completes each kernel with what it reaches: the functions that it calls and the variables that it reads,
// in its own source or, under -rdc=true, in others.
#pragma once

#include "model/build.hpp"

namespace cubench {

// From `nvlink -v`. nvlink names the architecture only where there are several; else it is `arch`.
std::vector<LinkRecord> parse_nvlink_log(std::string_view log, const std::string& arch);

// Turns the `code` of each of the build's compiles into its `kernels`.
void link_kernels(Build& build);

}  // namespace cubench
