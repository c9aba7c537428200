// Counts what in a kernel's PTX can explain a change.
#pragma once

#include <replay/terms.hpp>
#include "inspect/sass.hpp"

namespace cubench {

// Features are ld.SPACE.BITS and st.SPACE.BITS for global and local memory; sqrt.* and division.* (exact or
// approximate, in single precision); trigonometry.approximate, ftz, fma, unfusable, f64, call; and these two.
constexpr std::string_view kParameterCopies = "parameter_copy";  // stores of a parameter to local memory
constexpr std::string_view kLocalLoops = "local_loop";           // innermost loops that use local memory

// Runs before 0.3.0 have none of the following. A kernel that was searched for them has kSearchedFurther.
constexpr std::string_view kSearchedFurther = "searched_further";
constexpr std::string_view kLoopBytes =
    "loop_bytes";  // of global memory, in the innermost loop that loads most
constexpr std::string_view kConstantTable = "constant_table";  // loads at a computed place in constant memory
constexpr std::string_view kReadOnlyLoads = "read_only_load";
constexpr std::string_view kSystemAtomics = "atomic.system";
constexpr std::string_view kOrderedAtomics = "atomic.ordered";
constexpr std::string_view kAtomicLoops = "atomic.loop";  // compare-and-swaps in a loop
constexpr std::string_view kFences = "fence";
constexpr std::string_view kEmulatedSimd = "emulated_simd";       // video instructions, which ptxas expands
constexpr std::string_view kWideDivisions = "wide_division";      // of 64-bit integers
constexpr std::string_view kDoubleDivisions = "double_division";  // and square roots
constexpr std::string_view kExactExponentials = "exponential.precise";
constexpr std::string_view kQuickLogarithms = "logarithm.quick";
constexpr std::string_view kQuickExponentials = "exponential.quick";  // the precise function has one too
constexpr std::string_view kTensorWork = "tensor";
constexpr std::string_view kAsynchronousCopies = "asynchronous_copy";
// What ptxas calls a potential performance loss.
constexpr std::string_view kSerializedWgmma = "serialized_wgmma";
constexpr std::string_view kIgnoredSetmaxnreg = "ignored_setmaxnreg";

Mix ptx_features(std::string_view kernel);

// Adds what ptxas's `log` warns of in the kernel that has this name and this text.
void add_performance_losses(std::string_view log, const std::string& name, std::string_view kernel, Mix& mix);

// A kernel's instructions and labels without register numbers, and spelled alike for nvcc and clang.
Listing normal_ptx(std::string_view kernel, const std::map<std::string, std::string>& sources);
// The names of a module's source files, by their numbers.
std::map<std::string, std::string> ptx_sources(std::string_view ptx);

// Adds what a kernel's or a function's instructions can round or reorder.
void add_leeway(std::string_view code, Leeway& leeway);

}  // namespace cubench
