// What to replay in the baseline's process, from the other variants' own runs; and the tracer's orders for
// it.
//
// Orders are lines of words, with times in seconds. A path or a name at a line's end may hold spaces.
//   record | stop TIME | replay THRESHOLD SEED PATIENCE | helpers CUBIN | alias MANGLED READABLE
//   kernel ID F16 BF16 F32 F64 ATOMICS MAY_END_EARLY MAY_POISON ALLOWANCE PATIENCE, and then for
//   that kernel: name MANGLED | argument ELEMENT IS_POINTER IS_WRITABLE | side VARIANT TOLERANCE MANGLED
//   CUBIN | visit NUMBER ROUNDS TIME
#pragma once

#include <functional>

#include "inspect/signature.hpp"
#include "measure/launch_choice.hpp"
#include "model/run.hpp"
#include "stats/sequential.hpp"

namespace cubench {

// A variant other than the baseline, after its own run.
struct TracedVariant {
  const Variant& variant;
  const Build& build;
  const Trace& trace;
  Seconds wall;
};

// One variant's part in a kernel's replay.
struct PlannedSide {
  Obstacle obstacle = Obstacle::none;
  bool broke_replay = false;  // its launch faulted or hung, which ended the baseline's process
  bool same_source = false;   // so other results can only be wrong
  bool same_code = false;
  bool unchanged = false;  // its code is that of the baseline, which is another revision; it is not replayed
  float tolerance = 0;     // as in Leeway
  bool other_arguments = false;  // the host code that fills its structs may differ

  [[nodiscard]] bool is_replayed() const { return obstacle == Obstacle::none && !unchanged; }
};

struct PlannedKernel {
  std::string name;  // readable
  Strings baseline_names{};
  std::vector<ParameterType> parameters{};
  Leeway leeway{};
  bool is_own = false;                    // the builds compiled it
  std::map<size_t, PlannedSide> sides{};  // by position among the traced variants that launch it
  std::map<std::uint64_t, ChosenLaunch>
      launches{};  // drawn from the first side's run; none if it is not to be replayed
  Seconds allowance{};
  bool may_end_early = false;  // as replay/gross_change.hpp allows
  bool may_poison = true;
};

struct ReplayPlan {
  std::vector<PlannedKernel> kernels;  // a kernel's ID is its position
  std::map<std::string, std::string> aliases;
};

struct ReplayRequest {
  const Run& run;
  const Build& baseline;
  const std::vector<TracedVariant>& variants;
  std::function<bool(const std::string&)> is_wanted;  // by a kernel's name
  SequentialTest test;
  std::uint64_t seed;
  Seconds most_time;  // that all replays together may take
  double effort = 1;  // multiplies the time that is spent on more than the fewest launches
};

ReplayPlan plan_replay(const ReplayRequest& request);

std::string replay_orders(const ReplayPlan& plan, const ReplayRequest& request);

}  // namespace cubench
