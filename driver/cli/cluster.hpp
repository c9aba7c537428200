// --slurm and its options, for `build`, `measure` and `run`.
#pragma once

#include "cli/options.hpp"
#include "slurm/stages.hpp"

namespace cubench {

struct ClusterOptions {
  bool slurm = false;
  std::string partition;
  std::string account;
  std::string gres;
  std::string time;
  Strings sbatch;
  std::optional<std::int64_t> shards;
  bool detach = false;
};

void add_cluster_options(Options& options, ClusterOptions& given, const std::string& slurm_help);

// Nothing without --slurm, which makes the other options bad input.
std::optional<SlurmOptions> slurm_options(const ClusterOptions& given);

// Bad input if the run has jobs out, other than those of the stage that this command would pick up.
void refuse_other_jobs(const Path& folder, std::optional<Stage> picked_up);

// How to go on with jobs that are out.
std::string pick_up_advice(const Path& folder, Stage stage);

}  // namespace cubench
