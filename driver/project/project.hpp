// Builds the benchmarks that are Make or CMake projects, each variant and round in a copy of its own.
#pragma once

#include "compile/job.hpp"

namespace cubench {

void build_projects(const BuildJob& job);

}  // namespace cubench
