// Stands in for nvcc and the host compilers while a project builds. Each call is carried out with the
// variant's toolchain and recorded in the shim toolkit.
#pragma once

#include "base/text.hpp"

namespace cubench {

// The program's job when it is called by one of a shim toolkit's names: the exit status, or nothing for
// another.
std::optional<int> stand_in_for_tool(const std::string& name, const Strings& arguments);

}  // namespace cubench
