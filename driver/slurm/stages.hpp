// Building and measuring through Slurm. Each returns false if it detached with work still out.
#pragma once

#include "compile/job.hpp"
#include "slurm/dispatch.hpp"

namespace cubench {

// `folder` holds the plan. With `build.jobs` 0, each shard uses the cores that Slurm gives it.
bool build_on_slurm(const Plan& plan, const Path& folder, const BuildOptions& build,
                    const SlurmOptions& options);

// `gpus` is as in MeasureOptions, among the GPUs that Slurm gives a shard.
bool measure_on_slurm(const Run& run, const std::string& gpus, const SlurmOptions& options);

// Nothing if no job of the run is out.
std::optional<Stage> stage_on_slurm(const Path& folder);

}  // namespace cubench
