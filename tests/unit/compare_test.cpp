#include "compare/compare.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <random>

#include "base/error.hpp"
#include "compare/steps.hpp"
#include "report/wording.hpp"

namespace cubench {
namespace {

using testing::HasSubstr;

std::string entry(const std::string& name, const std::string& time, const std::string& more = "",
                  const std::string& unit = "us") {
  return formatted(R"({{"name": "{0}", "run_name": "{0}", "real_time": {1}, "time_unit": "{2}"{3}}})", name,
                   time, unit, more);
}

std::string file_of(const Strings& entries) {
  return "{\"context\": {},\n\"benchmarks\": [\n" + join(entries, ",\n") + "]}\n";
}

Results parsed(const std::string& text) {
  return parse_results(text, "in.json");
}

std::string error_of(const std::string& text) {
  try {
    parsed(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

Table compared(const Strings& before, const Strings& after, std::optional<double> noise = std::nullopt) {
  return compare_inputs({{"a", {}, {}, parsed(file_of(before))}, {"b", {}, {}, parsed(file_of(after))}}, {},
                        noise);
}

TEST(GoogleBenchmarkFile, NormalisesUnitsAndPassesOverWhatIsNoTime) {
  const Results results =
      parsed("\xEF\xBB\xBFusing {2} GPUs\r\n" +
             file_of({entry("x", "1500", R"(, "rate": -nan, "more": Infinity)"), entry("x", "1.5", "", "ms"),
                      entry("x", "1.5e6", "", "ns"), entry("x", "99", R"(, "aggregate_name": "mean")"),
                      R"({"name": "x_BigO", "aggregate_name": "BigO"})", entry("NaN inf", "NaN")}) +
             "done }\n");
  ASSERT_EQ(results.cases.size(), 2);
  EXPECT_DOUBLE_EQ(results.cases[0].timing.time, 1.5e-3);
  EXPECT_EQ(results.cases[0].timing.repetitions, 3);
  EXPECT_EQ(results.cases[1].item, "NaN inf");
  EXPECT_EQ(results.cases[1].status, Status::skipped);
}

TEST(GoogleBenchmarkFile, KeepsErrorsSkipsAggregatesAndNamesakesApart) {
  const Results results = parsed(file_of(
      {entry("bad", "5"), entry("bad", "0", R"(, "error_occurred": true, "error_message": "no memory")"),
       entry("idle", "0", R"(, "skipped": true, "skip_message": "one GPU")"),
       entry("sum", "10", R"(, "aggregate_name": "mean", "repetitions": 9)"),
       entry("sum", "0.3", R"(, "aggregate_name": "stddev", "repetitions": 9)"),
       entry("twin", "1", R"(, "family_index": 1)"), entry("twin", "7", R"(, "family_index": 2)")}));
  ASSERT_EQ(results.cases.size(), 5);
  EXPECT_EQ(results.cases[0].status, Status::failed);
  EXPECT_EQ(results.cases[0].message, "no memory");
  EXPECT_EQ(results.cases[1].message, "one GPU");
  EXPECT_DOUBLE_EQ(results.cases[2].timing.time, 10e-6);
  EXPECT_DOUBLE_EQ(results.cases[2].timing.scatter, 0.03);
  EXPECT_EQ(results.cases[4].item, "twin #2");
}

TEST(GoogleBenchmarkFile, ThreadedTimesAreNotComparedAcrossVersion19) {
  const std::string old =
      file_of({entry("x", "1", R"(, "threads": 4)"), entry("y", "1", R"(, "threads": 1)")});
  const std::string now = replace_all(old, "{},", R"({"library_version": "v1.9.4"},)");
  const Table table = compare_inputs({{"a", {}, {}, parsed(old)}, {"b", {}, {}, parsed(now)}}, {}, 0.01);
  EXPECT_THAT(note_text(table.rows.at(1)), HasSubstr("not comparable"));
  EXPECT_EQ(table.rows.at(3).ratio, 1);
}

TEST(NvBenchFile, AnExceptionIsAFailureAndNoOtherTimerStandsIn) {
  const Results results = parsed(R"({"benchmarks": [{"name": "b", "states": [
    {"name": "n=1", "is_skipped": true, "skip_reason": "Unexpected error: illegal address"},
    {"name": "n=2", "is_skipped": true, "skip_reason": "too large"},
    {"name": "n=3", "summaries": [{"tag": "nv/cold/sample_size", "data": [{"name": "value", "value": "0"}]},
      {"tag": "nv/batch/time/gpu/mean", "data": [{"name": "value", "value": "1e-5"}]}]}]}]})");
  EXPECT_EQ(results.cases.at(0).status, Status::failed);
  EXPECT_EQ(results.cases.at(1).status, Status::skipped);
  EXPECT_THAT(results.cases.at(2).message, HasSubstr("throttled"));
}

TEST(GoogleBenchmarkFile, KnowsAnUnlabelledAggregateFromABenchmarkOfSuchAName) {
  Strings entries;
  for (const char* name : {"x", "x", "x_mean", "x_median", "x_stddev", "x_BigO", "x_RMS", "row_mean",
                           "y/repeats:7_mean", "y/repeats:7_stddev"})
    entries.push_back(formatted(R"({{"name": "{}", "real_time": 5, "time_unit": "ns"}})", name));
  const Results results = parsed(file_of(entries));
  ASSERT_EQ(results.cases.size(), 3);
  EXPECT_EQ(results.cases[0].timing.repetitions, 2);
  EXPECT_EQ(results.cases[1].item, "row_mean");
  EXPECT_EQ(results.cases[2].timing.repetitions, 7);
}

TEST(GoogleBenchmarkFile, IsReadAsCsvAlsoFromASpreadsheet) {
  const std::string csv = read_file(CUBENCH_TESTS "/fixtures/results/gb.csv");
  const std::string saved =
      "\xEF\xBB\xBF" + replace_all(replace_all(replace_all(csv, ",", ";"), ".", ","), "\n", "\r\n");
  for (const std::string& text : {csv, saved}) {
    const Results results = parsed(text);
    ASSERT_EQ(results.cases.size(), 3);
    EXPECT_EQ(results.cases[0].item, "copy<\"a\">/8");
    EXPECT_DOUBLE_EQ(results.cases[0].timing.time, 2.5e-6);
    EXPECT_EQ(results.cases[0].bandwidth, 3.2e6);
    EXPECT_EQ(results.cases[1].status, Status::failed);
    EXPECT_EQ(results.cases[2].message, "one GPU");
  }
  EXPECT_THAT(error_of(csv + "\"late\",1"), HasSubstr("cut short"));
}

TEST(NvBenchFile, OfTheOlderLayoutHasTimes) {
  const Results results = parsed(R"json({"benchmarks": [{"name": "b", "devices": [0], "states": {
    "Device=0 n=1": {"summaries": {"Number of Samples (Cold)": {"value": {"value": "40"}},
                                   "Average GPU Time (Cold)": {"value": {"value": "2e-05"}}}},
    "Device=0 n=2": {"summaries": null, "is_skipped": true, "skip_reason": "too large"}}}]})json");
  EXPECT_EQ(results.cases.at(0).item, "b/n=1");
  EXPECT_DOUBLE_EQ(results.cases[0].timing.time, 2e-5);
  EXPECT_EQ(results.cases.at(1).message, "too large");
}

TEST(NcclLog, HasACaseForEachSizeAndPlacement) {
  const std::string log = read_file(CUBENCH_TESTS "/fixtures/results/nccl.log");
  const Results results = parsed(log);
  ASSERT_EQ(results.cases.size(), 6);
  EXPECT_EQ(results.cases[3].item, "float/sum/in-place/65536");  // a message of NCCL's splits its row
  EXPECT_DOUBLE_EQ(results.cases[3].timing.time, 20e-6);
  EXPECT_DOUBLE_EQ(*results.cases[3].bus_bandwidth, 4.92e9);
  EXPECT_DOUBLE_EQ(results.cases[4].timing.resolution, 0.1e-6);
  EXPECT_EQ(results.cases[5].status, Status::wrong);
  EXPECT_EQ(results.machines.at(0).gpus, 2);

  EXPECT_EQ(parsed(replace_all(replace_all(log, "  ", "\u00a0 "), "\n", "\r")).cases.size(), 6);
  const std::string other = replace_all(log, "all_reduce", "reduce_scatter");
  EXPECT_EQ(parsed(log + other).cases.at(6).item, "reduce_scatter/float/sum/out-of-place/1024");
  EXPECT_EQ(parsed(log + log).cases.at(0).timing.repetitions, 2);
  EXPECT_FALSE(
      compare_inputs({{"a", {}, {}, results}, {"b", {}, {}, parsed(other)}}, {}, 0.01).rows.at(1).ratio);
  const std::string unnamed = replace_all(log, "# Collective", "#");
  EXPECT_THAT(error_of(unnamed + unnamed), HasSubstr("do not name their collectives"));
  EXPECT_EQ(parsed(replace_all(log, "  sum  ", "       ")).cases.at(0).item, "float/out-of-place/1024");
}

TEST(NvbandwidthLog, HasACaseForEachCellOfItsMatrices) {
  const Results results = read_result_file(CUBENCH_TESTS "/fixtures/results/nvbandwidth.log");
  Strings names;
  for (const Case& each : results.cases) names.push_back(each.item);
  EXPECT_THAT(names, testing::ElementsAre("both_ways_ce/Read1/0x1", "both_ways_ce/Read1/1x0",
                                          "both_ways_ce/Total/0x1", "both_ways_ce/Total/1x0", "wait_sm/0x0",
                                          "wait_sm/0x1"));
  EXPECT_DOUBLE_EQ(*results.cases.at(1).bandwidth, 250e9);
  EXPECT_DOUBLE_EQ(results.cases.at(4).timing.time, 600e-9);
  EXPECT_EQ(results.machines.at(0).gpu, "Test GPU");
}

TEST(ResultFile, NamesWhatIsWrong) {
  const std::string good = file_of({entry("x", "1")});
  EXPECT_THAT(error_of(""), HasSubstr("unknown layout"));
  EXPECT_THAT(error_of("text\n" + good.substr(0, good.size() - 9)), HasSubstr("line 4"));
  EXPECT_THAT(error_of(good + good), HasSubstr("more than one"));
  EXPECT_THAT(error_of(file_of({entry("x", "\"1,5\"")})), HasSubstr("real_time of x is \"1,5\""));
  EXPECT_THAT(error_of(file_of({entry("x", "1", "", "cycles")})), HasSubstr("cycles"));
  EXPECT_THAT(error_of("{\"a\": " + std::string(100000, '[')), HasSubstr("limit"));
  EXPECT_THAT(error_of(R"({"nvbandwidth": {}})"), HasSubstr("unknown layout, with the keys nvbandwidth"));
  EXPECT_THAT(error_of("Kernel,Time\nk,1\n"), HasSubstr("unknown layout, which begins \"Kernel,Time\""));
  EXPECT_THAT(error_of(R"({"benchmarks": [{"name": "b", "states": [{"summaries": [{"title": "t"}]}]}]})"),
              HasSubstr("NVBench JSON of an unknown layout"));
}

RC_GTEST_PROP(ResultFile, GivesCasesOrBadInputWhateverIsSplicedIn, (const std::string& junk)) {
  static const Strings files{read_file(CUBENCH_TESTS "/fixtures/results/gb_a1.json"),
                             read_file(CUBENCH_TESTS "/fixtures/results/nvb_a1.json")};
  std::string text = *rc::gen::elementOf(files);
  const size_t at = *rc::gen::resize(100, rc::gen::inRange<size_t>(0, text.size()));
  text.replace(at, *rc::gen::inRange<size_t>(0, 40), junk.substr(0, 3));
  try {
    for (const Case& each : parsed(text).cases) RC_ASSERT(each.status != Status::ok || each.timing.time > 0);
  } catch (const Error& error) {
    RC_ASSERT(error.status() == Exit::bad_input);
  }
}

TEST(NvBenchFile, ReadsSamplesOnlyBesideTheFile) {
  const Path file = CUBENCH_TESTS "/fixtures/results/nvb_a1.json";
  const Results results = read_result_file(file);
  EXPECT_EQ(results.cases.at(1).item, "w/w=1");
  EXPECT_NEAR(results.cases[1].timing.time, 118.02e-6, 0.01e-6);
  EXPECT_EQ(results.cases[1].timing.freedom, 9);
  EXPECT_EQ(results.machines.at(0).gpu, "NVIDIA H100 80GB HBM3");

  const TempFolder folder;
  fs::create_directory_symlink(file.string() + "-bin", folder.path() / "nvb_a1.json-bin");
  const Results linked = parse_results(read_file(file), folder.path() / "nvb_a1.json");
  EXPECT_GT(linked.cases[1].timing.freedom, 1000);
  EXPECT_THAT(linked.notes.at(0), HasSubstr("6 sample files missing"));
}

TEST(Compare, ListsOneSidedCasesAndRefusesWhenNoneIsShared) {
  const Table table =
      compared({entry("both", "100"), entry("old", "1")}, {entry("new", "1"), entry("both", "200")});
  ASSERT_EQ(table.rows.size(), 6);
  EXPECT_EQ(table.rows[3].verdict, Verdict::skipped);
  EXPECT_EQ(table.rows[4].verdict, Verdict::skipped);
  EXPECT_EQ(table.rows[5].ratio, std::nullopt);
  EXPECT_THROW(compared({entry("old", "1")}, {entry("new", "1")}), Error);
}

TEST(Compare, DecidesOneRepetitionOnlyWithAStatedNoise) {
  const Row unknown = compared({entry("x", "100")}, {entry("x", "200")}).rows.at(1);
  EXPECT_EQ(unknown.verdict, Verdict::undecided);
  EXPECT_EQ(unknown.ratio, 2);
  EXPECT_EQ(compared({entry("x", "100")}, {entry("x", "200")}, 0.05).rows.at(1).verdict, Verdict::slower);
}

// Runs with 1% of noise between them.
std::vector<LevelChange> changes_in(const Sample& levels, size_t series, std::mt19937& random) {
  std::vector<Timing> runs;
  for (const double level : levels)
    runs.push_back({level * (1 + std::normal_distribution(0.0, 0.01)(random))});
  return level_changes(runs, UnpairedTest(series * levels.size(), 0.01, {}));
}

TEST(History, FindsWhereALevelChangedAndNothingInNoise) {
  constexpr size_t kSeries = 20;
  constexpr int kHistories = 200;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  int false_alarms = 0;
  int found = 0;
  for (int i = 0; i < kHistories; ++i) {
    bool any = false;
    for (size_t series = 0; series < kSeries; ++series)
      any = !changes_in(Sample(12, 1), kSeries, random).empty() || any;
    false_alarms += any ? 1 : 0;
    const auto changes = changes_in({1, 1, 1, 1, 1, 1, 1, 1.08, 1.08, 1.08, 1.08, 1.08}, kSeries, random);
    found +=
        changes.size() == 1 && changes[0].at == 7 && changes[0].judged.verdict == Verdict::slower ? 1 : 0;
  }
  EXPECT_LE(false_alarms, 0.04 * kHistories);
  EXPECT_GE(found, 0.95 * kHistories);
  EXPECT_EQ(changes_in({1, 1, 1, 1, 1.3, 1.3, 1.3, 1, 1, 1, 1, 1}, kSeries, random).size(), 2);
}

TEST(UnpairedTest, DoesNotCompareTwoTimers) {
  Timing cupti = timing_of({1, 1, 1});
  Timing events = timing_of({2, 2, 2});
  cupti.timer = "cupti";
  events.timer = "events";
  Row row;
  UnpairedTest(1, 0.01, {}).judge(row, events, cupti);
  EXPECT_EQ(row.ratio, std::nullopt);
  EXPECT_EQ(row.verdict, Verdict::undecided);
}

// Each process has an offset that its nine tight repetitions do not show, and one of them is an outlier.
TEST(UnpairedTest, AllowsForOffsetsBetweenProcessesAndFindsRealChanges) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  const auto process = [&](double time) {
    const double offset = std::uniform_real_distribution(-0.005, 0.005)(random);
    Sample times(9);
    for (double& each : times) each = time * (1 + offset + std::normal_distribution(0.0, 0.001)(random));
    times[0] *= 3;
    return timing_of(times);
  };
  const UnpairedTest test(6, 0.01, {});
  int false_alarms = 0;
  int found = 0;
  for (int i = 0; i < 2000; ++i) {
    Row row;
    test.judge(row, process(2e-4), process(2e-4));
    false_alarms += row.verdict == Verdict::faster || row.verdict == Verdict::slower ? 1 : 0;
    test.judge(row, process(2.06e-4), process(2e-4));
    found += row.verdict == Verdict::slower ? 1 : 0;
  }
  EXPECT_LE(false_alarms, 2);
  EXPECT_GE(found, 1995);
}

}  // namespace
}  // namespace cubench
