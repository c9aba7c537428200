// The stopping rule: which cases the next round of a benchmark must measure. It is a function of the trials
// so far, and knows nothing of how they are taken or of the clock.
#pragma once

#include "analyze/rounds.hpp"

namespace cubench {

struct NextRound {
  // By variant: its open cases; an empty list for all that its program has, which are not known yet; nothing
  // if it sits the round out.
  std::vector<std::optional<Strings>> cases;
  size_t open_cases = 0;
  size_t looks = 0;        // that the open cases have had
  size_t rounds_left = 0;  // before any verdict can come

  [[nodiscard]] bool is_needed() const {
    return std::ranges::any_of(cases, [](const auto& some) { return some.has_value(); });
  }
};

// A case stays, under every variant that passes it, until each of its verdicts and --fail-on rules is decided
// or cannot be. `runnable` is as for add_runtime_rows.
NextRound plan_round(const Run& run, size_t benchmark, size_t runnable, const Trials& trials);

}  // namespace cubench
