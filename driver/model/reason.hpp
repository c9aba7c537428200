// Why a row says what it says. These are values that code can test; report/wording.cpp alone has their words.
#pragma once

#include <array>
#include <variant>
#include <vector>

#include "base/units.hpp"
#include "model/names.hpp"
#include "model/replay.hpp"

namespace cubench {

enum class Verdict {
  none,
  baseline,
  faster,
  slower,
  same,
  undecided,
  failed,
  wrong,
  skipped,
  identical,
  rescheduled,
  different,
  close,
  unstable
};
constexpr std::array<std::string_view, 14> names_of(Verdict /*tag*/) {
  return {"",      "baseline", "faster",    "slower",      "same",      "undecided", "failed",
          "wrong", "skipped",  "identical", "rescheduled", "different", "close",     "unstable"};
}

// One difference between two builds of a kernel that is known to move its time or its results.
struct Cause {
  enum class Kind {
    // `before` and `after` are bytes.
    stack,
    stack_for_struct_copy,
    stack_for_rolled_loop,
    stack_for_variable,
    spills,
    shared_size,
    // They are the bits of the widest access.
    load_width,
    store_width,
    // They are fractions.
    occupancy,
    // They are the bytes that one turn of its busiest loop loads.
    loads_in_flight,
    // They are counts.
    double_divisions,
    instructions,
    // They are 1 where the kernel has the thing, else 0.
    approximate_sqrt,
    approximate_division,
    approximate_trigonometry,
    approximate_exponentials,
    fused_multiply_add,
    flushed_denormals,
    double_precision,
    call,
    constant_table,
    read_only_loads,
    system_atomics,
    ordered_atomics,
    fence,
    atomic_loop,
    emulated_simd,
    wide_division,
    tensor_cores,
    asynchronous_copies,
    serialized_wgmma,
    ignored_setmaxnreg,
    // They are not used.
    constant_data,
    launch_attributes
  };

  Kind kind;
  double before = 0;
  double after = 0;

  [[nodiscard]] bool is_about_stack() const {
    return kind == Kind::stack || kind == Kind::stack_for_struct_copy ||
           kind == Kind::stack_for_rolled_loop || kind == Kind::stack_for_variable;
  }
  bool operator==(const Cause&) const = default;
};

// What a kernel's differences are likely to do to its time, as far as its code tells. It is a scale: of
// several variants, the greatest counts.
enum class Outlook { unknown, better, mixed, worse };
constexpr std::array<std::string_view, 4> names_of(Outlook /*tag*/) {
  return {"", "better", "mixed", "worse"};
}

// How a kernel differs from the baseline's.
struct CodeChange {
  Verdict verdict = Verdict::different;  // or identical, or rescheduled
  std::vector<Cause> causes{};           // the weightiest first
  bool only_in_callees = false;
  std::string kernel{};  // its name, where a case launches several

  bool operator==(const CodeChange&) const = default;
};

// Reasons that need no figures.
enum class Remark {
  // Compiles
  cached,
  not_beside_baseline,  // it was timed in another batch
  not_side_by_side,     // likewise, between stored runs
  not_reached,          // the build stopped before it
  same_compile,         // the baseline's revision has the same inputs, so it was done once
  // Kernels
  kernel_removed,
  kernel_added,
  source_failed,
  loose_match,
  counted_without_callees,  // by version 0.1.0
  compiled_by_driver,
  baseline_compiled_by_driver,
  stack_unbounded,
  // Times
  not_measured,
  not_launched,  // a kernel that only other variants launch
  newly_launched,
  every_round_spoiled,
  no_baseline_time,
  context_only,
  too_noisy,
  too_few_digits,
  partial,
  minor_kernel,
  needs_more_processes,
  output_not_compared,
  unchanged_kernel,   // since the baseline's revision
  unchanged_program,  // likewise
  // Results that were measured apart
  not_in_input,
  only_figures,  // of a kernel, in a report that lacks its fingerprint
  not_in_run,
  no_usable_time,
  noise_unknown,
  too_few_repetitions
};

// Text that comes with the data, such as a compiler's error. It is shown, and never looked into.
struct Message {
  std::string text;

  bool operator==(const Message&) const = default;
};

// What should decide an undecided time.
struct MoreRounds {
  size_t total = 0;
  size_t more = 0;
  Seconds time{};  // that they would take; 0 for compiles

  bool operator==(const MoreRounds&) const = default;
};

// Some rounds lie far to one side, so the median does not tell the whole story.
struct UnevenRounds {
  size_t far = 0;
  size_t rounds = 0;
  double mean_ratio = 1;
  bool is_systematic = false;  // more rounds will not change it

  bool operator==(const UnevenRounds&) const = default;
};

struct OtherTimers {
  std::string mine;
  std::string baseline;

  bool operator==(const OtherTimers&) const = default;
};

// Whole runs gave a ratio that replay's interval was widened to hold.
struct WholeRuns {
  double ratio = 1;

  bool operator==(const WholeRuns&) const = default;
};

// What a ceiling_share is a share of.
struct Ceiling {
  std::string name;
  bool of_flops = false;  // else of a bandwidth

  bool operator==(const Ceiling&) const = default;
};

using Reason = std::variant<Remark, Message, CodeChange, MoreRounds, UnevenRounds, OtherTimers, Ceiling,
                            Obstacle, OutputCheck, WholeRuns>;

}  // namespace cubench
