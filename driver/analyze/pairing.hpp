// Finds each kernel's counterpart under the other variants.
#pragma once

#include "model/run.hpp"

namespace cubench {

struct KernelGroup {
  std::string item;  // unique within its benchmark
  std::string source;
  std::string arch;
  std::vector<const Kernel*> kernels;  // by variant, pointing into the run; null where it has none
  std::vector<bool> loose;             // paired by a similar name, not by the same one
};

std::vector<KernelGroup> pair_kernels(const Run& run, size_t benchmark);

}  // namespace cubench
