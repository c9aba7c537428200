// The right to write to a run folder.
#pragma once

#include "model/plan.hpp"

namespace cubench {

// One process at a time builds or measures a run; each shard has a lock of its own.
Descriptor lock_run(const Path& folder, const std::string& shard = "");

// A folder that a command has begun to fill. Until `finish`, the same command may take it up again.
class Claim {
 public:
  // With no `folder`: results/TIME. One that holds anything else is bad input, and is not touched.
  Claim(const Path& folder, const Plan& plan);

  [[nodiscard]] const Path& folder() const { return folder_; }
  void finish() const;

 private:
  Path folder_;
  Descriptor lock_;
};

// Renames the trial files so that they no longer count.
void set_trials_aside(const Path& folder);

}  // namespace cubench
