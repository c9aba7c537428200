// Kernels' names, without what one compiler or one toolkit version adds.
#pragma once

#include <string>

namespace cubench {

// Demangled, without the marks of internal linkage or CUB's and Thrust's version namespaces.
std::string readable_name(const std::string& mangled);

// The function's own identifier, such as DeviceScanKernel.
std::string base_name(const std::string& mangled);

// A template's or a kernel's name without its arguments and parameters, so that its instances share it.
std::string template_name(const std::string& instance);

// For a readable name: a kernel of CUB, Thrust, CUTLASS or another well-known library.
bool is_library_name(std::string_view name);

// The harness's own kernels and the suite's references, which live in namespace cubench.
bool is_harness_kernel(const std::string& mangled);

}  // namespace cubench
