#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <numeric>

#include "analyze/rounds.hpp"
#include "answers/program_output.hpp"
#include "base/format.hpp"
#include "measure/trace.hpp"
#include "project/fetch.hpp"
#include "project/shim_toolkit.hpp"

namespace cubench {
namespace {

using testing::HasSubstr;

TEST(CheckOutput, KnowsTheUsualWordsForFailure) {
  for (const char* line : {"FAIL", "Result = FAIL", "Test failed!", "test 0 FAILED", "Device 0 FAILED",
                           "failed", "Verification: Failed", "Test 3 failed", "\x1B[31mFAILED\x1B[0m",
                           "0 passed, 10 FAILED", "FAILED: 0.5 is too far", "NOT PASSED"}) {
    EXPECT_THAT(check_output({}, formatted("PASS\n{}\r\nbye", line)).wrong, HasSubstr("it printed")) << line;
  }
  for (const char* line : {"0 FAILED", "5 PASSED, 0 FAILED", "5 PASSED 0 FAILED", "FAILURES: 0",
                           "tests failed: 0", "0 tests failed", "failover is on", "size  PASS/FAIL"}) {
    EXPECT_EQ(check_output({}, line).wrong, "") << line;
  }
  EXPECT_EQ(check_output({}, "0 FAILED\nb FAILED").wrong, "it printed: b FAILED");
}

TEST(CheckOutput, VouchesOnlyWhereSomethingWasChecked) {
  EXPECT_TRUE(check_output({}, "Test PASSED").vouched);
  EXPECT_FALSE(check_output({}, "done").vouched);
  EXPECT_FALSE(check_output({}, "0 PASSED").vouched);
  Benchmark lenient;
  lenient.fail = "";
  EXPECT_EQ(check_output(lenient, "FAIL").wrong, "");
  EXPECT_FALSE(check_output(lenient, "FAIL").vouched);
  Benchmark strict;
  strict.pass = "^ok$";
  EXPECT_TRUE(check_output(strict, "a\r\nok\r\n").vouched);
  EXPECT_NE(check_output(strict, "not ok").wrong, "");
}

CaseResult own_time(const std::string& pattern, const std::string& output) {
  Benchmark benchmark;
  benchmark.time = pattern;
  return own_times(benchmark, output).at(0);
}

TEST(OwnTimes, NeverTakesPartOfANumber) {
  const std::string pattern = R"(([0-9.]+) (\w+))";
  EXPECT_DOUBLE_EQ(own_time(pattern, "took 12,5 ms").time.count(), 12.5e-3);
  EXPECT_DOUBLE_EQ(own_time(pattern, "took 1,234.5 us").time.count(), 1234.5e-6);
  for (const char* output : {"took 1,234 ms", "took 1e-3 s", "took 3 apples", "nothing"})
    EXPECT_EQ(own_time(pattern, output).status, Status::failed) << output;
  EXPECT_EQ(own_time(pattern, "took 0.000 s").status, Status::skipped);
}

TEST(OwnTimes, KnowTheWorthOfTheirLastDigit) {
  const std::string pattern = R"(took (\S+) (\w+))";
  EXPECT_DOUBLE_EQ(own_time(pattern, "took 0.01 s").resolution.count(), 0.01);
  EXPECT_DOUBLE_EQ(own_time(pattern, "took 12 ms").resolution.count(), 1e-3);
  EXPECT_DOUBLE_EQ(own_time(pattern, "took 1.25e3 us").resolution.count(), 1e-5);
}

TEST(OwnTimes, IsTheMeanOfTheMatches) {
  EXPECT_TRUE(rc::check([] {
    const auto times =
        *rc::gen::nonEmpty(rc::gen::container<std::vector<int>>(rc::gen::inRange(1, 1'000'000)));
    std::string output;
    for (const int time : times) output += formatted("took {}{}\n", time, time % 2 == 0 ? " us" : "000 ns");
    const double mean = std::accumulate(times.begin(), times.end(), 0.0) / static_cast<double>(times.size());
    RC_ASSERT(std::abs((own_time(R"(took (\d+) (\w+))", output).time.count() * 1e6 / mean) - 1) < 1e-9);
  }));
}

TEST(OutputDifference, HoldsNumbersToTheTolerance) {
  EXPECT_TRUE(rc::check([] {
    const double value = *rc::gen::nonZero<int>() * std::pow(10.0, *rc::gen::inRange(-20, 20));
    const auto text = [&](double factor) { return formatted("sum={} done", value * factor); };
    RC_ASSERT(output_difference(text(1), text(1.0009), 1e-3).empty());
    RC_ASSERT(!output_difference(text(1), text(1.0011), 1e-3).empty());
    RC_ASSERT(!output_difference(text(1), text(-1), 1e-3).empty());
  }));
  EXPECT_NE(output_difference("1.5", "nan", 0.5), "");
  EXPECT_EQ(output_difference("1.5ms", "1.50001ms", 1e-3), "");
  for (const auto& [one, other] :
       {std::pair{"a3f0e5b", "a3f0e7b"}, {"0e5", "0e7"}, {"0x10001", "0x10002"}, {"100001f", "100002f"}})
    EXPECT_NE(output_difference(one, other, 1e-3), "") << one;
  EXPECT_NE(output_difference("1 2", "1 2 3", 0.5), "");
  EXPECT_NE(output_difference("18446744073709551615", "18446744073709551614", 0), "");
}

TEST(Trace, GivesAKernelsMeanOverAllProcesses) {
  EXPECT_TRUE(rc::check([] {
    const auto counts =
        *rc::gen::nonEmpty(rc::gen::container<std::vector<long>>(rc::gen::inRange(1L, 10'000'000L)));
    Strings files;
    for (const long count : counts)
      files.push_back(formatted("kernel\t{}\t{}\t_Z1fPi\nend\n", 2000 * count, count));
    const Trace trace = parse_traces(files);
    const long launches = std::accumulate(counts.begin(), counts.end(), 0L);
    RC_ASSERT(trace.results.at(0).name == "f(int*)");
    RC_ASSERT(trace.results[0].launches == launches);
    RC_ASSERT(std::abs((trace.results[0].time.count() / 2e-6) - 1) < 1e-9);
    RC_ASSERT(std::abs((trace.results.at(1).time.count() / 2e-6 / launches) - 1) < 1e-9);
  }));
}

TEST(Trace, GivesNoTimeFromAnIncompleteRecord) {
  const std::string whole = "kernel\t5\t1\tf\ncopies\t7\t2\nidle\t9\nuntimed\t0\nend\n";
  EXPECT_EQ(parse_traces({whole}).results.size(), 4U);
  Strings others{"untimed\t1\nend\n", "unavailable\nend\n"};
  for (size_t cut = 0; cut < whole.size(); ++cut) others.push_back(whole.substr(0, cut));
  for (const std::string& other : others) {
    const Trace trace = parse_traces({whole, other});
    EXPECT_TRUE(trace.results.empty() && !trace.problem.empty() && !trace.launched_nothing) << other;
  }
  EXPECT_TRUE(parse_traces({}).launched_nothing);
  EXPECT_THAT(parse_traces({"error\t700\tcudaMemcpy\nend\n"}).error, HasSubstr("illegal memory access"));
}

TEST(Trace, TheSumOfKernelsCountsWhereVariantsLaunchDifferently) {
  const auto sum_counts = [](const std::string& other) {
    cubench::Run run;
    run.plan.benchmarks.resize(1);
    for (const std::string& file : {std::string("kernel\t50\t5\tf\nend\n"), other}) {
      run.builds.emplace_back();
      Trial& trial = run.trials.emplace_back();
      trial.variant = run.plan.variants.emplace_back().name = std::to_string(run.trials.size());
      trial.results = parse_traces({file}).results;
    }
    return !collect_rounds(run, 0, trials_by_benchmark(run)[0]).at(1).secondary;
  };
  EXPECT_FALSE(sum_counts("kernel\t90\t5\tf\nend\n"));
  EXPECT_TRUE(sum_counts("kernel\t90\t9\tf\nend\n"));
  EXPECT_TRUE(sum_counts("kernel\t50\t5\tg\nend\n"));
}

TEST(Redirected, PointsCudaPathsAtTheShimToolkit) {
  EXPECT_EQ(redirected("-I/usr/local/cuda-11.2/include", "/v"), "-I/v/include");
  EXPECT_EQ(redirected("-Wl,-rpath,/opt/cuda/lib", "/v"), "-Wl,-rpath,/v/lib");
  for (const char* argument : {"-I/usr/local/cudadevrt", "-I../opt/cuda", "/opt/cuda-samples/a"})
    EXPECT_EQ(redirected(argument, "/v"), argument);
}

TEST(Redirected, ChangesNothingTheSecondTime) {
  EXPECT_TRUE(rc::check([] {
    const Strings pieces{" ", "-I", "/usr/local/cuda", "/opt/cuda", "-12.4", "/bin", "/nvcc", "'", "=", "x"};
    const std::string command = join(*rc::gen::container<Strings>(rc::gen::elementOf(pieces)), "");
    const std::string once = redirected(command, "/opt/cuda/tmp/view");
    RC_ASSERT(redirected(once, "/opt/cuda/tmp/view") == once);
  }));
}

TEST(Fetch, KeepsCredentialsOutOfTheRun) {
  EXPECT_EQ(without_credentials("https://me:s@cret@example.com/a.git?token=1"), "https://example.com/a.git");
}

}  // namespace
}  // namespace cubench
