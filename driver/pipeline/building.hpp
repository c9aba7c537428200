// From a plan to a built run folder.
#pragma once

#include "compile/job.hpp"
#include "pipeline/planning.hpp"

namespace cubench {

// As many as there are cores, and as fit in memory.
unsigned usual_jobs();

// Leaves the programs, their libraries and their code in `folder`, and no records.
Run build_benchmarks(const Planned& planned, const Path& folder, const BuildOptions& options);

// Makes `folder` a run that can be measured on another host.
Run build_run(const Planned& planned, const Path& folder, const BuildOptions& options);
// Its last step, once the programs are in the folder: the records, and a copy of cubench.
void seal_run(const Run& run);
// The copy, with the shared libraries that a build from conda-forge needs.
void copy_driver(const Path& folder);

}  // namespace cubench
