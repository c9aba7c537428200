// The test's promises, checked by simulation and on rounds recorded on an H100.
#include "stats/sequential.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <nlohmann/json.hpp>
#include <random>

#include "base/files.hpp"

namespace cubench {
namespace {

constexpr int kCases = 6;
constexpr double kThreshold = 0.01;

// Draws one round's ratio for builds that do not differ.
using Noise = std::function<double(std::mt19937_64&, size_t round)>;

double normal(std::mt19937_64& random, double deviation) {
  return std::normal_distribution<double>(0, deviation)(random);
}

bool coin(std::mt19937_64& random, double chance) {
  return std::bernoulli_distribution(chance)(random);
}

const std::map<std::string, Noise>& noises() {
  const auto paired = [](const auto& time) {
    return [time](std::mt19937_64& random, size_t /*round*/) {
      const double baseline = time(random);
      return time(random) / baseline;
    };
  };
  static const std::map<std::string, Noise> all{
      {"normal", paired([](auto& random) { return 1 + normal(random, 0.002); })},
      {"bimodal",
       paired([](auto& random) { return 1 + normal(random, 0.001) + (coin(random, 0.1) ? 0.03 : 0); })},
      {"heavy_tailed", paired([](auto& random) {
         return std::exp(0.001 * std::student_t_distribution<double>(1.5)(random));
       })},
      {"ties", paired([](auto& random) { return std::round(300 + normal(random, 0.5)); })},
      {"drifting",
       [](auto& random, size_t round) {
         const auto at = [&](double turn) { return 1 + (0.002 * turn) + normal(random, 0.001); };
         const double first = coin(random, 0.5) ? 1 : 0;
         return at((2.0 * round) + first) / at((2.0 * round) + 1 - first);
       }},
      {"order_dependent", [](auto& random, size_t) {
         return std::exp(normal(random, 0.001) + (coin(random, 0.5) ? 0.005 : -0.005));
       }}};
  return all;
}

struct Stopped {
  Change change = Change::undecided;
  bool missed = false;  // at any look
  size_t rounds = 0;
};

Stopped run_until_decided(const SequentialTest& test, double truth, double threshold,
                          const std::function<double(size_t)>& draw) {
  Stopped stopped;
  Sample ratios;
  for (size_t look = 0; test.look(look) <= 60 && stopped.change == Change::undecided; ++look) {
    while (ratios.size() < test.look(look)) ratios.push_back(draw(ratios.size()));
    const Interval interval = *test.estimate(ratios).interval;
    stopped = {classify(interval, threshold), stopped.missed || truth < interval.low || truth > interval.high,
               ratios.size()};
  }
  return stopped;
}

class Simulated : public testing::TestWithParam<std::string> {
 protected:
  Stopped simulate(double truth, double threshold) {
    return run_until_decided(test_, truth, threshold,
                             [&](size_t round) { return truth * noises().at(GetParam())(random_, round); });
  }

  SequentialTest test_{kRuntimeRisk / kCases};
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed)
};

// With a threshold of nearly 0 no case is ever `same`, which is the worst that repeated looks can do.
TEST_P(Simulated, FalseAlarmsAndMissesStayWithinTheRiskOfAWholeTable) {
  constexpr int kTables = 1000;
  int alarms = 0;
  int misses = 0;
  for (int table = 0; table < kTables; ++table) {
    bool alarm = false;
    bool miss = false;
    for (int i = 0; i < kCases; ++i) {
      const Stopped stopped = simulate(1, 1e-9);
      alarm = alarm || stopped.change == Change::faster || stopped.change == Change::slower;
      miss = miss || stopped.missed;
    }
    alarms += static_cast<int>(alarm);
    misses += static_cast<int>(miss);
  }
  EXPECT_LE(alarms, kTables / 20);
  EXPECT_LE(misses, kTables / 20);
}

TEST_P(Simulated, FindsTwoPercentAndCallsNoChangeTheSame) {
  std::map<Change, int> more;
  std::map<Change, int> none;
  for (int i = 0; i < 1000; ++i) {
    ++more[simulate(1.02, kThreshold).change];
    ++none[simulate(1, kThreshold).change];
  }
  EXPECT_GE(more[Change::slower], 990);
  EXPECT_EQ(more[Change::same], 0);
  EXPECT_GE(none[Change::same], 950);
}

INSTANTIATE_TEST_SUITE_P(Noise, Simulated,
                         testing::Values("normal", "bimodal", "heavy_tailed", "ties", "drifting",
                                         "order_dependent"));

TEST(SequentialTest, RecordedRoundsGiveRightVerdicts) {
  const auto rounds =
      nlohmann::json::parse(read_file(CUBENCH_TESTS "/fixtures/calibration/rounds-cupti.json"));
  const SequentialTest test(kRuntimeRisk / kCases);
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto replay = [&](size_t build, size_t workload) {
    return run_until_decided(test, 1, kThreshold, [&](size_t) {
      const auto& round = rounds[random() % rounds.size()];
      return round[build][workload].get<double>() / round[0][workload].get<double>();
    });
  };
  std::map<Change, int> again;
  std::map<Change, int> more;
  for (int i = 0; i < 3000; ++i) {
    ++again[replay(1, i % kCases).change];
    ++more[replay(3, i % kCases).change];
  }
  EXPECT_EQ(again[Change::faster] + again[Change::slower], 0);
  EXPECT_GE(again[Change::same], 2850);
  EXPECT_EQ(more[Change::slower], 3000);
}

// Every sequence of 20 signs is counted, so this is exact.
TEST(SequentialTest, SpendsNoMoreThanItsRisk) {
  constexpr size_t kRounds = 20;
  const SequentialTest test(0.1);
  int missed = 0;
  for (unsigned signs = 0; signs < 1U << kRounds; ++signs) {
    bool miss = false;
    for (size_t j = 0; test.look(j) <= kRounds; ++j) {
      miss = miss || static_cast<size_t>(std::popcount(signs & ((1U << test.look(j)) - 1))) <= j;
    }
    missed += static_cast<int>(miss);
  }
  EXPECT_THAT(2.0 * missed / (1U << kRounds), testing::AllOf(testing::Gt(0.05), testing::Le(0.1)));
}

TEST(SequentialTest, HasNoIntervalBeforeItsFirstLook) {
  const SequentialTest test(kRuntimeRisk / kCases);
  EXPECT_EQ(test.look(0), 9U);
  EXPECT_FALSE(test.estimate(Sample(8, 2.0)).interval);
  EXPECT_EQ(test.rounds_to_decide(Sample(3, 2.0), kThreshold), 9U);
  EXPECT_EQ(classify(test.estimate(Sample(9, 2.0)).interval, kThreshold), Change::slower);
}

TEST(Classify, FollowsTheInterval) {
  EXPECT_EQ(classify(Interval{0.991, 1.009}, kThreshold), Change::same);
  EXPECT_EQ(classify(Interval{1.004, 1.009}, kThreshold), Change::same);
  EXPECT_EQ(classify(Interval{1.003, 1.02}, kThreshold), Change::slower);
  EXPECT_EQ(classify(Interval{1.002, 1.02}, kThreshold), Change::undecided);
  EXPECT_EQ(classify(Interval{0.9, 0.997}, kThreshold), Change::faster);
}

}  // namespace
}  // namespace cubench
