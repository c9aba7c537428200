// Runs a harness benchmark's variants in one process, each loaded as a library. That spares a CUDA context
// for every trial, and gives all variants the same stream and the same memory.
#pragma once

#include "measure/installed_program.hpp"

namespace cubench {

// The words that make the first program's process load them all, and the library path that they need. Nothing
// where they cannot share a process: one has no library, or they need other variables or other libraries of
// one name.
struct SharedContext {
  Strings libraries;
  std::string library_path;
};
std::optional<SharedContext> shared_context_for(const Run& run,
                                                const std::vector<const InstalledProgram*>& programs);

}  // namespace cubench
