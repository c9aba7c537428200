// Tries the flags that make a compile quicker, and says what each does to the code.
#pragma once

#include "explain/lab.hpp"

namespace cubench {

// For the focus's source under one variant. Flags that save time and change the code are built into a run of
// their own, and measured where there is a GPU.
std::string try_quicker_flags(const Focus& focus, size_t variant);

// What other flags made of a source's kernels.
struct CodeEffect {
  size_t changed = 0;       // kernels
  int spills = 0;           // bytes gained, in the kernels that gain some
  int stack = 0;            // likewise
  double instructions = 1;  // the ratio, in the kernel that grows most

  [[nodiscard]] bool is_harmful() const;
};
CodeEffect effect_on_code(const std::vector<CompiledKernel>& before,
                          const std::vector<CompiledKernel>& after);

}  // namespace cubench
