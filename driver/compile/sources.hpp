// Builds the benchmarks that are lists of source files.
#pragma once

#include "compile/job.hpp"
#include "toolchain/family.hpp"

namespace cubench {

void build_from_sources(const BuildJob& job);

// How one source of a benchmark is compiled, but for the object's name.
CompileRequest request_for(const Toolchain& toolchain, const Benchmark& benchmark, const std::string& source);

// Sources, then optional sources.
Strings all_sources(const Benchmark& benchmark);

}  // namespace cubench
