// Builds the benchmarks that are projects, each variant in a copy of its own.
#pragma once

#include "compile/job.hpp"

namespace cubench {

// One of a project's several programs, as a benchmark of its own.
struct ProjectProgram {
  size_t project;  // among the run's benchmarks
  Benchmark benchmark;
  std::vector<Build> builds;  // by variant
};

// Returns the programs of the projects that name none to run and made several.
std::vector<ProjectProgram> build_projects(const BuildJob& job);

// Adds them to the end of the run, once the projects' kernels are complete.
void add_programs(std::vector<ProjectProgram> programs, Run& run);

}  // namespace cubench
