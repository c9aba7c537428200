// GPU architectures, named as nvcc names them: sm_90, sm_90a, sm_100f.
#pragma once

#include <charconv>
#include <string_view>

namespace cubench {

// 90 for sm_90a; 0 for text that names no architecture.
inline int arch_number(std::string_view arch) {
  int number = 0;
  if (arch.starts_with("sm_")) std::from_chars(arch.data() + 3, arch.data() + arch.size(), number);
  return number;
}

// Machine code runs on later minor versions of its major version, unless it is specific to one ("a").
inline bool runs_on(std::string_view code, std::string_view gpu) {
  const int built = arch_number(code);
  const int card = arch_number(gpu);
  return code.ends_with('a') ? built == card : built / 10 == card / 10 && built <= card;
}

}  // namespace cubench
