// Kernels' names, without what one compiler or one toolkit version adds.
#pragma once

#include <string>

namespace cubench {

// Demangled, without the marks of internal linkage or CUB's and Thrust's version namespaces.
std::string readable_name(const std::string& mangled);

// The function's own identifier, such as DeviceScanKernel.
std::string base_name(const std::string& mangled);

// The harness's own kernels and the suite's references, which live in namespace cubench.
bool is_harness_kernel(const std::string& mangled);

}  // namespace cubench
