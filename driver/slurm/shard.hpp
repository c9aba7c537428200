// What a Slurm task does on its node.
#pragma once

#include "base/text.hpp"

namespace cubench {

// `cubench --slurm-task JOB_FOLDER INDEX`; only our batch script calls it.
constexpr const char* kTaskOption = "--slurm-task";

// Builds or measures the task's benchmarks. `arguments` are those after kTaskOption.
void run_shard(const Strings& arguments);

}  // namespace cubench
