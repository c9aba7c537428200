// Shares the time for measuring among benchmarks. It reads no clock: callers say how much time has passed.
//
// Benchmarks take turns, and a turn is some rounds of one benchmark. With --budget, each first gets an equal
// share of what is left, and a round that far outlasts its share is cut off so that it cannot starve the
// rest. Later turns spend what remains: first on benchmarks that have no round, then on the undecided.
#pragma once

#include <vector>

#include "base/units.hpp"

namespace cubench {

// The most rounds that a benchmark gets when no --budget is given.
constexpr int kMostRounds = 200;

// And the time.
constexpr Seconds kUsualTime{60};

// What is known of one benchmark's need for time.
struct Demand {
  bool is_open = true;
  bool is_here = true;   // else it waits for other hardware
  int turns = 0;         // that it has had from this command
  Seconds round_time{};  // of its last whole round; 0 if it has none
  Seconds cut_after{};   // how long its last round had run, if that was cut off
};

// What one turn may take.
class Allowance {
 public:
  // With no --budget. The run has that many benchmarks.
  static Allowance usual(size_t benchmarks);
  // Rounds begin while they should end within `share`, and are cut off at `cutoff`. The first `owed` always
  // begin.
  Allowance(Seconds share, Seconds cutoff, int owed) : share_(share), cutoff_(cutoff), owed_(owed) {}

  // Whether to begin another round, after `taken` of them in `elapsed`. `looks` is as in NextRound.
  bool allows_round(Seconds elapsed, int taken, Seconds round_time, size_t looks);

  // Both are counted from the turn's start.
  [[nodiscard]] Seconds share() const { return share_; }
  [[nodiscard]] Seconds cutoff() const { return cutoff_; }

 private:
  Seconds share_;
  Seconds cutoff_;
  int owed_;
  std::optional<Seconds> overtime_;  // with no --budget: all that it gets after its second look
};

struct NextTurn {
  size_t benchmark;  // its position among the demands
  Allowance allowance;
};

// Whose turn it is on one of `workers` GPUs; nothing if nobody's here. `left` is nothing with no --budget.
std::optional<NextTurn> next_turn(const std::vector<Demand>& demands, std::optional<Seconds> left,
                                  size_t workers = 1);

}  // namespace cubench
