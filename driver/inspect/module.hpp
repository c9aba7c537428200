// The kernels of one ptxas run, from its log, its input and its output. No disassembler is needed.
#pragma once

#include "base/files.hpp"
#include "model/build.hpp"

namespace cubench {

// Name, architecture, registers, stack, spills and shared memory, from `ptxas -v`. A function that is not
// inlined has a record too, without an architecture.
std::vector<Kernel> parse_ptxas_log(std::string_view log);

// Everything but the disassembly, of the kernels and of the functions that are compiled apart from them.
// `stem` is named ARCH-ANYTHING, and has a .log, a .ptx and a .cubin.
std::vector<Kernel> inspect_module(const Path& stem);

}  // namespace cubench
