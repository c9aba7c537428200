// Reads the device code of one ptxas run from its log, its input and its output. No disassembler is needed.
#pragma once

#include "base/files.hpp"
#include "model/build.hpp"

namespace cubench {

// What `ptxas -v` says of one kernel, or of one function that is not inlined.
struct PtxasFigures {
  std::string name;
  std::string arch;  // "" for a function
  int registers = 0;
  int stack = 0;
  int spill_stores = 0;
  int spill_loads = 0;
  int shared = 0;
  int barriers = 0;

  [[nodiscard]] bool is_kernel() const { return !arch.empty(); }
};
std::vector<PtxasFigures> parse_ptxas_log(std::string_view log);

// Everything but the disassembly. `stem` is named ARCH-ANYTHING, and has a .ptx, a .cubin and a .log. For a
// virtual architecture it has only the .ptx, which gives the kernels' names and no figures.
ObjectCode inspect_module(const Path& stem);

}  // namespace cubench
