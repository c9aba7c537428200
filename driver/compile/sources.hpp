// Builds the benchmarks that are lists of source files, or compilation databases.
#pragma once

#include "compile/job.hpp"
#include "toolchain/family.hpp"

namespace cubench {

void build_from_sources(const BuildJob& job);

struct ListedSource {
  std::string name;  // in the table
  CompileRequest request;
};

// How each of its sources is compiled, but for the object's name; the optional ones last. `benchmark` is at
// the variant's revision.
std::vector<ListedSource> listed_sources(const Toolchain& toolchain, const Benchmark& benchmark);

// The same for one that the benchmark lists itself.
CompileRequest request_for(const Toolchain& toolchain, const Benchmark& benchmark, const std::string& source);

}  // namespace cubench
