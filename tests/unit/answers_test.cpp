// A variant's output, held against the baseline's.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "answers/differences.hpp"
#include "answers/statements.hpp"

namespace cubench {
namespace {

using testing::IsEmpty;
using Outputs = std::pair<const char*, const char*>;

std::string worse(const std::string& baseline, const std::string& variant) {
  return why_worse(statements_in(baseline), statements_in(variant));
}

TEST(Statements, LosingOrChangingOneOfSuccessIsWrong) {
  for (const auto& [baseline, variant] :
       std::vector<Outputs>{{"PASS", ""},
                            {"PASS", "kaputt"},
                            {"a PASS\nb PASS", "a PASS\nb ???"},
                            {"10/10 PASSED", "7/10 PASSED"},
                            {"Passed 10 of 10", "Passed 9 of 10"},
                            {"10 tests passed", "9 tests passed"},
                            {"100% tests passed", "80% tests passed"},
                            {"PASS: true", "PASS: false"},
                            {"passed = 1", "passed = 0"},
                            {"Results match", "Results do not match"},
                            {"Results match.", "Results don't match."},
                            {"[ OK ] gemm", "[ ?? ] gemm"},
                            {"Success!", "Oh dear"},
                            {"Result is correct", "Result is off"},
                            {"Verification: bestanden", "Verification: durchgefallen"},
                            {"check... \u2713", "check... \u2717"},
                            {"verify=1", "verify=0"},
                            {"Solution Validates", "Validation did"},
                            {"errors: 0", "errors: 12"},
                            {"0 mismatches\nPASS", "4 mismatches\nPASS"},
                            {"No errors found", "done"},
                            {"correct: yes", "correct: no"},
                            {"1024/1024 correct", "1000/1024 correct"}}) {
    EXPECT_NE(worse(baseline, variant), "") << baseline << " / " << variant;
  }
}

TEST(Statements, GainingOneOfFailureOrANanIsWrong) {
  for (const auto& [baseline, variant] :
       std::vector<Outputs>{{"", "Mismatch at index 3: 1.0 vs 2.0"},
                            {"PASS", "Error: results incorrect\nPASS"},
                            {"done", "3 values differ\ndone"},
                            {"done", "an error occurred"},
                            {"done", "CUDA error 700"},
                            {"sum 1.5", "sum nan"},
                            {"sum 1.5", "sum -nan"},
                            {"took 3 ms, norm=2.0", "took 3 ms, norm=inf"},
                            {"max 2 min 1", "max NaN min 1"},
                            {"1 2 3", "1 nan 3"},
                            {"RMSE: 0.000001", "RMSE: 0.731"},
                            {"Max error: 0.000000", "Max error: 2.000000"}}) {
    EXPECT_NE(worse(baseline, variant), "") << baseline << " / " << variant;
  }
}

TEST(Statements, ARightProgramMayPrintOtherThings) {
  for (const auto& [baseline, variant] :
       std::vector<Outputs>{{"tile=16 PASS", "tile=32 PASS"},
                            {"block size: 16 PASSED", "block size: 32 PASSED"},
                            {"nvcc: PASS", "clang: PASS"},
                            {"PASS in 1.5 ms", "PASS in 900 us"},
                            {"took 12 ms PASSED", "took 9 ms PASSED"},
                            {"8/8 passed", "9/9 passed"},
                            {"PASS (max error 1.2e-7)", "PASS (max error 2.4e-6)"},
                            {"error: 0", "error: 1.19e-07"},
                            {"max error 0\nPASS", "max error 0.5\nPASS"},
                            {"use_tensor: true", "use_tensor: false"},
                            {"pass 1\npass 2", "pass 1"},
                            {"12.5 GB/s", "inf GB/s"},
                            {"speedup: 2.5", "speedup: nan"},
                            {"matches: 1200", "matches: 1201"},
                            {"3 mismatches, within tolerance", "5 mismatches, within tolerance"},
                            {"Test: naive", "Test: tiled"},
                            {"PASS", "fast math: results may differ\nPASS"},
                            {"FAIL", "PASS"},
                            {"x = nan", "x = nan"}}) {
    EXPECT_EQ(worse(baseline, variant), "") << baseline << " / " << variant;
  }
}

TEST(Statements, VouchOnlyForACheckThatWentWell) {
  for (const char* output : {"PASS", "Test PASSED", "Results are correct.", "10 passed, 0 failed",
                             "Verification successful", "error checking on\nPASS", "1/2 PASSED\n2/2 PASSED"})
    EXPECT_TRUE(vouch(statements_in(output))) << output;
  for (const char* output : {"done", "File loaded OK", "pass 2", "7/10 PASSED", "7 passed, 3 failed",
                             "PASS: false", "a PASS\nb Mismatch", "size PASS/FAIL"})
    EXPECT_FALSE(vouch(statements_in(output))) << output;
}

RC_GTEST_PROP(Statements, NoOutputIsWorseThanItself, ()) {
  const Strings pieces{"PASS", "passed", "not", "error", "errors", "nan",   "0", "7",
                       "/",    ":",      "\n",  "1.5",   "ms",     "check", "OK"};
  const std::string output = join(*rc::gen::container<Strings>(rc::gen::elementOf(pieces)), " ");
  RC_ASSERT(worse(output, output).empty());
  RC_ASSERT(differing_lines(output, std::nullopt, output + "\n").empty());
}

TEST(Differences, LeaveOutTimesRatesAndRounding) {
  for (const auto& [baseline, variant] :
       std::vector<Outputs>{{"took 1.5 ms", "took 900 us"},
                            {"Elapsed: 12", "Elapsed: 15"},
                            {"kernel 0.3 (s)", "kernel 0.4 (s)"},
                            {"12.5 GB/s", "11 GB/s"},
                            {"GFLOPS: 100", "GFLOPS: 120"},
                            {"time=4.8 GDOF/s=0.56", "time=4.1 GDOF/s=0.67"},
                            {"sum 1.000001", "sum 1.000002"},
                            {"at 12:00:01", "at 12:00:02"},
                            {"a\nb", "b\na"}}) {
    EXPECT_THAT(differing_lines(baseline, std::nullopt, variant), IsEmpty()) << baseline;
  }
}

TEST(Differences, ShowWhatTheBaselineRepeats) {
  using Differences = std::vector<OutputDifference>;
  EXPECT_EQ(differing_lines("tile 16\nseed 1", "tile 16\nseed 2", "tile 32\nseed 3"),
            (Differences{{"tile 16", "tile 32"}}));
  EXPECT_EQ(differing_lines("crc a3f0", "crc a3f0", "crc b3f0"), (Differences{{"crc a3f0", "crc b3f0"}}));
  EXPECT_EQ(differing_lines("PASS", "PASS", "PASS\nkaputt"), (Differences{{"", "kaputt"}}));
}

}  // namespace
}  // namespace cubench
