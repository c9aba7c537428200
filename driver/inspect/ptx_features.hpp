// Counts what in a kernel's PTX can explain a change.
#pragma once

#include <replay/terms.hpp>
#include "inspect/sass.hpp"

namespace cubench {

// Features are ld.SPACE.BITS and st.SPACE.BITS for global and local memory; sqrt.* and division.* (exact or
// approximate, in single precision); trigonometry.approximate, ftz, fma, unfusable, f64, call; and these two.
constexpr std::string_view kParameterCopies = "parameter_copy";  // stores of a parameter to local memory
constexpr std::string_view kLocalLoops = "local_loop";           // innermost loops that use local memory

Mix ptx_features(std::string_view kernel);

// A kernel's instructions and labels without register numbers, and spelled alike for nvcc and clang.
Listing normal_ptx(std::string_view kernel, const std::map<std::string, std::string>& sources);
// The names of a module's source files, by their numbers.
std::map<std::string, std::string> ptx_sources(std::string_view ptx);

// Adds what a kernel's or a function's instructions can round or reorder.
void add_leeway(std::string_view code, Leeway& leeway);

}  // namespace cubench
