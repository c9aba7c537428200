// Stands in for nvcc, the host compilers and make's shell while a project builds. Each call is carried out
// with the variant's toolchain and recorded in the view.
#pragma once

#include "base/text.hpp"

namespace cubench {

// The program's job when it is called by one of a view's names: the exit status, or nothing for another name.
std::optional<int> stand_in_for_tool(const std::string& name, const Strings& arguments);

}  // namespace cubench
