// Slurm's own commands: scontrol, sbatch, squeue and scancel.
#pragma once

#include <map>

#include "base/files.hpp"
#include "base/text.hpp"

namespace cubench {

struct Cluster {
  size_t largest_array = 0;  // 0: job arrays are turned off
  bool has_gpu_gres = false;
};

// Bad input where the commands are missing.
void require_slurm();

Cluster ask_cluster();
// `text` is what `scontrol show config` prints.
Cluster parse_cluster(std::string_view text);

// Bad input unless it is one long option of sbatch, and not one that cubench must choose.
void check_sbatch_option(const std::string& option);
// With a request for a GPU, unless they or sbatch's variables already hold one.
Strings with_one_gpu(Strings options);
Strings without_gpus(const Strings& options);

struct Submission {
  std::string name;
  Path folder;  // gets the script, and INDEX.log for each task
  size_t tasks = 1;
  Strings options;
  Strings command;  // each task runs it here, with its index as one more word
};

// Returns the job's number. A refusal is bad input.
std::string submit(const Submission& submission, const Cluster& cluster);

struct QueuedTask {
  std::string state;  // such as PENDING
  std::string reason;

  [[nodiscard]] bool has_ended() const;
};

// By job name and array index. Slurm forgets a task some minutes after its end.
using Queue = std::map<std::pair<std::string, size_t>, QueuedTask>;

// This user's jobs of these names.
Queue ask_queue(const Strings& names);
Queue parse_queue(std::string_view text);

// This user's jobs of that name. Works after an interrupt too.
void cancel_job(const std::string& name);

}  // namespace cubench
