// Which launches are replayed, and what their rounds then say.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <random>
#include <tracer/totals.hpp>

#include "analyze/replayed.hpp"
#include "measure/journal.hpp"
#include "measure/kernel_traits.hpp"
#include "measure/launch_choice.hpp"

namespace cubench {
namespace {

using std::chrono::microseconds;

// As the tracer samples them and the driver reads them. Launch i takes `nanoseconds(i)`.
std::vector<SampledLaunch> traced(Count launches, const std::function<Count(Count)>& nanoseconds) {
  tracer::Totals totals;
  for (Count i = 0; i < launches; ++i) totals.add({1, 1 + nanoseconds(i), 0, 0, "k", nanoseconds(i)});
  std::ostringstream text;
  totals.write(text, 0);
  return parse_traces({text.str() + "end\n"}).kernels.at("k").sample;
}

TEST(LaunchChoice, FollowsTheTimeOfAnyNumberOfLaunches) {
  // One launch in ten is long, and those hold three quarters of the time.
  for (const Count launches : {40, 400, 100'000}) {
    const std::vector<SampledLaunch> sample =
        traced(launches, [](Count i) { return i % 10 == 9 ? 27'000 : 1000; });
    int all = 0;
    int long_ones = 0;
    int late = 0;
    for (const auto& [number, launch] : choose_launches(sample, 40, launches)) {
      all += launch.rounds;
      long_ones += number % 10 == 9 ? launch.rounds : 0;
      late += number >= launches / 2 ? launch.rounds : 0;
    }
    EXPECT_EQ(all, 40);
    EXPECT_NEAR(long_ones, 30, 2) << launches;
    EXPECT_NEAR(late, 20, 3) << launches;
  }
}

TEST(LaunchChoice, AlwaysChecksTheFirstLaunch) {
  const auto chosen = choose_launches(traced(5000, [](Count i) { return i == 0 ? 1 : 90'000; }), 9, 1);
  EXPECT_EQ(chosen.at(0).rounds, 0);
  EXPECT_EQ(choose_launches(traced(1, [](Count) { return 500; }), 9, 1).at(0).rounds, 9);
}

TEST(Journal, KeepsTheWorstOutputAndPassesOverACutLine) {
  const Journal journal = parse_journal(
      "output\t4\t0\t3\t1\t1\t1\t0.5\t2\t8\t11\t0\t1\t\t3 1 2 "
      "\noutput\t4\t0\t0\t0\t1\t0\t0\t0\t1\t0\t0\t-1\t\t\n"
      "round\t4\t1e-5\t-1 2e-5 0 3e-5 \npause\t0.25\npause\t0.5\nround\t4\t1e-5\t-1 2e-5 0 3");
  const KernelJournal& kernel = journal.kernels.at(4);
  EXPECT_EQ(kernel.outputs.at(0), (OutputCheck{.agreement = Agreement::wrong,
                                               .flaw = Flaw::unwritten,
                                               .launches = 2,
                                               .changed_memory = true,
                                               .argument = 1,
                                               .element = Element::f32,
                                               .largest_error = 0.5,
                                               .differing_share = 0.25,
                                               .first_values = {{3, 1, 2}}}));
  EXPECT_EQ(kernel.rounds.size(), 1U);
  EXPECT_EQ(journal.pause.count(), 0.75);
}

TEST(Source, IsTheSameUnlessThePreprocessorIsToldOtherwise) {
  const auto same = [](const Strings& a, const Strings& b) {
    std::array<Variant, 2> variants;
    variants[0].flags = a;
    variants[1].flags = b;
    return have_same_source(variants[0], variants[1]);
  };
  EXPECT_TRUE(same({"-O2", "-DN=1"}, {"-DN=1", "--use_fast_math", "-Xptxas", "-O1"}));
  for (const Strings& other : std::vector<Strings>{{"-DN=2"},
                                                   {"-D", "N"},
                                                   {"--define-macro=N"},
                                                   {"-Xcompiler", "-Wall,-DN"},
                                                   {"-Iold"},
                                                   {"-include", "a.h"}})
    EXPECT_FALSE(same({}, other)) << other[0];
  EXPECT_FALSE(same({"-D", "N=1"}, {"-D", "N=2"}));
}

// The row of a kernel whose launches take `time` under the baseline, and whose whole runs gave `whole`.
Row replayed(const Sample& ratios, double whole, double time = 100e-6, int round_of_whole = 0) {
  Series series;
  series.times[round_of_whole] = whole * time;
  Series baseline;
  baseline.replayed[0].assign(ratios.size(), time);
  for (const double ratio : ratios) series.replayed[0].push_back(ratio * time);
  const Row row{
      .benchmark = "b", .item = "k", .variant = "v", .value = whole * time, .ratio = whole, .launches = 100};
  return *compare_replayed(row, series, baseline, SequentialTest(0.04 / 12), 0.01);
}

TEST(Replayed, RaisesFewFalseAlarmsAndFindsTwoPercent) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::normal_distribution<double> noise(0, 0.003);
  const auto verdicts = [&](double ratio) {
    std::map<Verdict, int> counts;
    for (int run = 0; run < 1000; ++run) {
      const double of_process = noise(random) / 3;
      Sample ratios(25);
      for (double& each : ratios) each = ratio + of_process + noise(random);
      ++counts[replayed(ratios, ratio + noise(random)).verdict];
    }
    return counts;
  };
  std::map<Verdict, int> identical = verdicts(1);
  EXPECT_LE(identical[Verdict::faster] + identical[Verdict::slower], 3);
  EXPECT_GE(identical[Verdict::same], 950);
  EXPECT_GE(verdicts(1.02)[Verdict::slower], 990);
}

TEST(Replayed, GivesWayToWholeRunsThatDisagree) {
  const Row row = replayed(Sample(25, 1.05), 0.97);
  EXPECT_EQ(row.verdict, Verdict::undecided);
  EXPECT_TRUE(row.reason<WholeRuns>() != nullptr && *row.low <= 0.97 && *row.high >= 1.05);
  // One that was held for replay has more leeway than a later one.
  EXPECT_GT(*replayed(Sample(25, 1.05), 1.04).low, 1.045);
  EXPECT_LE(*replayed(Sample(25, 1.05), 1.04, 100e-6, 1).low, 1.04);
}

TEST(Replayed, IsWiderUnlessBothHaveOneCode) {
  const auto width = [](bool one_has, bool other_has) {
    std::array<Series, 2> both;
    both[0].same_code = one_has;
    both[1].same_code = other_has;
    for (Series& series : both) series.replayed[0].assign(25, 1e-3);
    const Row row = *compare_replayed({"b", "k", "v"}, both[0], both[1], SequentialTest(0.01), 0.01);
    return *row.high - *row.low;
  };
  EXPECT_EQ(width(true, true), 0);
  EXPECT_NEAR(width(false, true), 0.002, 1e-9);
}

TEST(Replayed, EstimatesTheTotalWhereLaunchesDiffer) {
  // Under the variant, a third of the time is in launches that it makes twice as long.
  Sample ratios(24, 1.0);
  for (size_t i = 0; i < ratios.size(); i += 3) ratios[i] = 2;
  const Row row = replayed(ratios, 1.21);
  EXPECT_NEAR(*row.ratio, 1.2, 1e-9);
  EXPECT_NE(row.verdict, Verdict::same);
}

TEST(Replayed, ThreeRoundsDecideOnlyAGrossAndSteadyChangeOfALongKernel) {
  EXPECT_EQ(replayed({1.6, 1.61, 1.6}, 1.59, 0.3).verdict, Verdict::slower);
  EXPECT_EQ(replayed({0.5, 0.51, 0.5}, 0.5, 0.3).verdict, Verdict::faster);
  EXPECT_EQ(replayed({1.6, 1.61, 1.6}, 1.59, 1e-3).verdict, Verdict::undecided);
  EXPECT_EQ(replayed({1.05, 1.05, 1.05}, 1.05, 0.3).verdict, Verdict::undecided);
  EXPECT_EQ(replayed({1.6, 1.3, 1.9}, 1.6, 0.3).verdict, Verdict::undecided);
  EXPECT_EQ(replayed({1.6, 1.61, 1.6}, 1.0, 0.3).verdict, Verdict::undecided);
}

}  // namespace
}  // namespace cubench
