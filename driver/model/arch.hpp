// GPU architectures, named as nvcc names them: sm_90, sm_90a and sm_100f for machine code, compute_75 for
// PTX.
#pragma once

#include <charconv>
#include <string_view>

namespace cubench {

inline bool is_virtual_arch(std::string_view arch) {
  return arch.starts_with("compute_");
}

// 90 for sm_90a; 0 for text that names no architecture.
inline int arch_number(std::string_view arch) {
  int number = 0;
  if (arch.starts_with("sm_") || is_virtual_arch(arch))
    std::from_chars(arch.data() + arch.find('_') + 1, arch.data() + arch.size(), number);
  return number;
}

// Machine code runs on later minor versions of its major version, and PTX on all later GPUs. A suffix narrows
// that to one GPU ("a") or to its family ("f").
inline bool runs_on(std::string_view code, std::string_view gpu) {
  const int built = arch_number(code);
  const int card = arch_number(gpu);
  if (code.ends_with('a')) return built == card;
  const bool crosses_families = is_virtual_arch(code) && !code.ends_with('f');
  return built <= card && (crosses_families || built / 10 == card / 10);
}

}  // namespace cubench
