// What the next round of a benchmark should measure, from the trials so far.
#pragma once

#include "analyze/rounds.hpp"
#include "measure/round.hpp"

namespace cubench {

struct Agenda {
  // By variant; nothing for one that sits the round out.
  std::vector<std::optional<std::vector<Slice>>> slices;
  size_t open_cases = 0;
  size_t looks = 0;        // that the open cases have had
  size_t rounds_left = 0;  // before any verdict can come

  [[nodiscard]] bool done() const {
    return std::none_of(slices.begin(), slices.end(), [](const auto& some) { return some.has_value(); });
  }
};

// A case stays, under every variant that passes it, until each of its verdicts and --fail-on rules is
// decided.
Agenda plan_round(const Run& run, size_t benchmark, size_t runnable, const Trials& trials);

// For a case of this time and noise: enough to bring the slice's own error well within the threshold.
std::int64_t launches_for(Seconds time, double noise, double threshold, bool stubborn);

// The most that a benchmark gets when no --budget is given.
constexpr int kMostRounds = 200;

// Why the result cannot be true of this card; "" if it can.
std::string beyond_limit(const CaseResult& result, const Gpu& gpu, int gpus);

}  // namespace cubench
