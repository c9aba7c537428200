// What a run folder holds about its Slurm jobs: slurm/NUMBER/ has order.json while the job is out, and for
// each task INDEX.owner, INDEX.state and INDEX.log.
#pragma once

#include <set>

#include "base/files.hpp"
#include "model/order.hpp"

namespace cubench {

struct Job {
  Path folder;
  JobOrder order;

  [[nodiscard]] Path run_folder() const { return folder.parent_path().parent_path(); }
  // Depends on where the folder is, so that a copy of a run cannot cancel the original's jobs.
  [[nodiscard]] std::string name() const;
};

// Written before sbatch is called, so that no job is ever out without its record.
Job create_job(const Path& run_folder, JobOrder order);
// Nothing once the job is closed.
std::optional<Job> load_job(const Path& folder);
// Those that are not closed, oldest first.
std::vector<Job> open_jobs(const Path& run_folder);
// Withdraws its tasks. Only the logs stay.
void close_job(const Job& job);

struct TaskState {
  std::set<size_t> done;  // benchmarks
  bool ended = false;     // with all its work done
  std::string error;
};

// One element of a job array. Only its owner, the process that began it last, may write results: an earlier
// one may live on, on a node that Slurm has lost.
class JobTask {
 public:
  JobTask(const Job& job, size_t index);

  [[nodiscard]] const std::vector<size_t>& benchmarks() const { return benchmarks_; }
  // Such as 001-0003.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] Path log_file() const { return file(".log"); }
  [[nodiscard]] Path builds_file() const { return file(".built"); }
  [[nodiscard]] TaskState state() const;

  void offer() const;
  void withdraw() const;
  [[nodiscard]] bool is_withdrawn() const { return !is_file(file(".owner")); }

  // These two throw if the task is withdrawn or, for the second, another has taken it since.
  void take(const std::string& owner) const;
  void confirm(const std::string& owner) const;

  void note_done(size_t benchmark) const;
  void note_end() const;
  void note_error(const std::string& message) const;

 private:
  [[nodiscard]] Path file(const char* extension) const;

  Path folder_;
  size_t index_;
  std::vector<size_t> benchmarks_;
};

}  // namespace cubench
