// The right to write to a run folder.
#pragma once

#include <functional>

#include "model/plan.hpp"

namespace cubench {

// One process at a time builds or measures a run.
Descriptor lock_run(const Path& folder);

// A folder that a command has begun to fill. Until `finish_run`, the same command takes it up again.
class Claim {
 public:
  // A `folder` that holds anything else is bad input, and is not touched. With none: the newest run under
  // results/, if the same command left it unfinished and `may_continue` agrees; else results/TIME.
  Claim(const Path& folder, const Plan& plan, const std::function<bool(const Path&)>& may_continue = {});

  [[nodiscard]] const Path& folder() const { return folder_; }

 private:
  bool create(const Plan& plan);
  void take_existing(const Plan& plan);
  bool take_newest(const Plan& plan, const std::function<bool(const Path&)>& may_continue);

  Path folder_;
  Descriptor lock_;
};

void finish_run(const Path& folder);

// Renames the trial files so that they no longer count.
void set_trials_aside(const Path& folder);

}  // namespace cubench
