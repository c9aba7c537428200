// The sharing of the budget, on a clock that only rounds move.
#include "measure/budget.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace cubench {
namespace {

struct Simulated {
  Seconds round;
  int rounds_wanted;
  int rounds = 0;
};

// Gives turns as the scheduler does. Returns the time spent.
Seconds simulate(std::vector<Simulated>& benchmarks, std::optional<Seconds> budget, size_t looks = 0) {
  std::vector<Demand> demands(benchmarks.size());
  Seconds now{};
  while (std::optional<NextTurn> turn =
             next_turn(demands, budget ? std::optional(*budget - now) : std::nullopt)) {
    Demand& demand = demands[turn->benchmark];
    Simulated& benchmark = benchmarks[turn->benchmark];
    ++demand.turns;
    Seconds elapsed{};
    for (int taken = 0;
         demand.is_open && turn->allowance.allows_round(elapsed, taken, demand.round_time, looks); ++taken) {
      if (elapsed + benchmark.round > turn->allowance.cutoff()) {
        demand.cut_after = turn->allowance.cutoff() - elapsed;
        elapsed = turn->allowance.cutoff();
        break;
      }
      elapsed += demand.round_time = benchmark.round;
      demand.cut_after = {};
      demand.is_open = ++benchmark.rounds < benchmark.rounds_wanted;
    }
    now += elapsed;
  }
  return now;
}

TEST(Budget, OneSlowBenchmarkStarvesNoOther) {
  for (const size_t place : {0, 9, 25}) {
    std::vector<Simulated> benchmarks(26, {Seconds(0.4), 13});
    benchmarks[place] = {Seconds(263), 13};
    simulate(benchmarks, Seconds(440));
    for (size_t i = 0; i < benchmarks.size(); ++i)
      EXPECT_EQ(benchmarks[i].rounds, i == place ? 1 : 13) << place << " " << i;
  }
}

TEST(Budget, OneThatHangsCostsTheOthersNothing) {
  std::vector<Simulated> benchmarks{{Seconds(1e6), 13}, {Seconds(1), 13}, {Seconds(1), 13}};
  simulate(benchmarks, Seconds(60));
  EXPECT_EQ(benchmarks[1].rounds + benchmarks[2].rounds, 26);
}

TEST(Budget, ANoisyLastOneLeavesTimeForOneThatWasCutOff) {
  std::vector<Simulated> benchmarks(11, {Seconds(0.1), 10});
  benchmarks.front() = {Seconds(30), 10};
  benchmarks.back() = {Seconds(0.1), 9999};
  simulate(benchmarks, Seconds(100));
  EXPECT_EQ(benchmarks.front().rounds, 1);
}

TEST(Budget, WhereAllAreSlowLittleIsLostToCuttingOff) {
  std::vector<Simulated> benchmarks(26, {Seconds(30), 13});
  simulate(benchmarks, Seconds(440));
  EXPECT_GE(std::ranges::count(benchmarks, 1, &Simulated::rounds), 11);  // three quarters of the 14 that fit
}

RC_GTEST_PROP(Budget, IsKeptToAndUsedUp, ()) {
  std::vector<Simulated> benchmarks;
  for (int i = *rc::gen::inRange(1, 12); i > 0; --i)
    benchmarks.push_back({Seconds(*rc::gen::inRange(1, 300) / 10.0), *rc::gen::inRange(1, 40)});
  const Seconds budget(*rc::gen::inRange(1, 600));
  const Seconds left = budget - simulate(benchmarks, budget);
  RC_ASSERT(left.count() > -1e-6);
  for (const Simulated& benchmark : benchmarks)
    RC_ASSERT(benchmark.rounds == benchmark.rounds_wanted || benchmark.round * 1.25 >= left);
}

TEST(Budget, WithoutOneEachGetsAMinuteOrThreeRounds) {
  std::vector<Simulated> benchmarks{{Seconds(100), 99}, {Seconds(7), 99}, {Seconds(0.01), 999}};
  simulate(benchmarks, std::nullopt);
  EXPECT_EQ(std::tuple(benchmarks[0].rounds, benchmarks[1].rounds, benchmarks[2].rounds),
            std::tuple(3, 8, kMostRounds));
  benchmarks = {{Seconds(1), 99}};
  EXPECT_EQ(simulate(benchmarks, std::nullopt, 2), Seconds(16));  // a round, then the overtime
}

TEST(Budget, ABenchmarkOnOtherHardwareKeepsItsShare) {
  std::vector<Demand> demands{{.turns = 1, .round_time = Seconds(1)}, {.is_here = false}};
  EXPECT_FALSE(next_turn(demands, Seconds(10)));
  demands[1].is_open = false;
  EXPECT_EQ(next_turn(demands, Seconds(10))->allowance.share(), Seconds(10));
}

}  // namespace
}  // namespace cubench
