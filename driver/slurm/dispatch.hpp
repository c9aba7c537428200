// Hands benchmarks to Slurm, and sees them through: what a task leaves undone is submitted again.
#pragma once

#include <functional>

#include "model/plan.hpp"
#include "slurm/jobs.hpp"

namespace cubench {

struct SlurmOptions {
  Strings sbatch;  // when jobs are picked up, none means those that they had
  // Enough to keep a large share of a cluster busy, and within the usual limits on a user's queued jobs.
  size_t shards = 32;
  bool detach = false;
};

// `benchmarks`, dealt out in turn to at most `count` shards.
std::vector<std::vector<size_t>> deal(const std::vector<size_t>& benchmarks, size_t count);

struct Dispatch {
  Path folder;
  const Plan& plan;
  std::vector<size_t> benchmarks;
  JobOrder order;  // what every job is told, but for its shards
  // Gets the tasks that ended, once every benchmark is done and before their files go.
  std::function<void(const std::vector<JobTask>&)> collect{};
};

// Picks up the folder's open jobs, and submits what they do not cover. Returns false if it leaves jobs out
// because of `detach`. An interrupt cancels them.
bool dispatch(const Dispatch& work, const SlurmOptions& options);

// Cancels and closes the folder's open jobs. Returns how many there were.
size_t cancel_jobs(const Path& folder);

}  // namespace cubench
