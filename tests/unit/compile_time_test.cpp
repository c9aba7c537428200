#include <cmath>
#include <random>

#include "base/diagnosis.hpp"
#include "explain/breakdown.hpp"
#include "explain/header_costs.hpp"
#include "explain/quicker.hpp"
#include "inspect/kernel_name.hpp"
#include "stats/pooled.hpp"
#include "support.hpp"
#include "toolchain/porting.hpp"

namespace cubench {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pair;

constexpr double kRisk = 0.005;

// Files of 1 to 5 s, with 2% of noise and now and then a round that other work slows by a tenth.
std::vector<TimesByRound> timed_files(size_t files, size_t rounds, double ratio, std::mt19937_64& random) {
  std::normal_distribution<double> noise(0, 0.02);
  const auto timed = [&](double time) {
    return time * std::exp(noise(random)) * (random() % 20 == 0 ? 1.1 : 1);
  };
  std::vector<TimesByRound> all(files);
  for (size_t i = 0; i < files * rounds; ++i) {
    const auto time = static_cast<double>(1 + (i % files % 5));
    all[i % files].times.push_back(timed(time * ratio));
    all[i % files].baseline.push_back(timed(time));
  }
  return all;
}

std::optional<Interval> total_of(const std::vector<TimesByRound>& files) {
  const std::vector<PooledRatio> ratios = pool_ratios(files);
  std::vector<WeightedRatio> parts;
  parts.reserve(files.size());
  for (size_t i = 0; i < files.size(); ++i) parts.push_back({median(files[i].baseline), ratios[i]});
  return estimate_total(parts, kRisk).interval;
}

TEST(Pooled, IntervalsMissNoMoreOftenThanTheRiskAllows) {
  constexpr int kTables = 1000;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (const auto& [files, rounds] : {std::pair<size_t, size_t>{1, 4}, {4, 3}, {40, 1}}) {
    int missed = 0;
    for (int table = 0; table < kTables; ++table) {
      const std::vector<TimesByRound> timed = timed_files(files, rounds, 1, random);
      const auto misses = [](const std::optional<Interval>& interval) {
        return interval && (interval->low > 1 || interval->high < 1);
      };
      bool any = misses(total_of(timed));
      for (const PooledRatio& ratio : pool_ratios(timed))
        any = any || misses(interval_of(ratio, kRisk / static_cast<double>(files)));
      missed += any ? 1 : 0;
    }
    EXPECT_LE(missed, 2 * kRisk * kTables) << files;
  }
}

TEST(Pooled, OneRoundOfManyFilesDecidesTheirTotal) {
  std::mt19937_64 random(2);  // NOLINT(bugprone-random-generator-seed)
  EXPECT_EQ(classify(total_of(timed_files(40, 1, 1.1, random)), 0.01), Change::slower);
  EXPECT_FALSE(total_of(timed_files(1, 1, 2, random)));
}

TEST(Pooled, APartOfUnknownNoiseWidensTheTotalOrLeavesItOpen) {
  const WeightedRatio shared{99, {}, true};
  const Interval interval = *estimate_total({shared, {1, {.ratio = 2}}}, kRisk).interval;
  EXPECT_NEAR(interval.low, 1, 1e-9);
  EXPECT_NEAR(interval.high, 1.03, 1e-9);
  EXPECT_FALSE(estimate_total({shared, {99, {.ratio = 2}}}, kRisk).interval);
}

TEST(Traces, BeginningsAndEndsMakeEventsAndOtherTextMakesNone) {
  const std::vector<TraceEvent> events = parse_trace(R"({"traceEvents": [
      {"ph": "b", "ts": 3e6, "name": "Source", "args": {"detail": "inner.h"}}, {"ph": "e", "ts": 4e6},
      {"ph": "X", "ts": 2e6, "dur": 5e6, "name": "Frontend"}, {"ph": "M"}, {}]})");
  ASSERT_EQ(events.size(), 2);
  EXPECT_EQ(events[0].name, "Frontend");
  EXPECT_EQ(std::pair(events[1].detail, events[1].length), std::pair(std::string("inner.h"), 1.0));
  EXPECT_THAT(parse_trace(R"({"traceEvents": [{"ph": 1})"), testing::IsEmpty());
}

TEST(Traces, TheTimeThatLongNamesTakeIsLeftOut) {
  const std::string long_name(5000, 'x');
  std::vector<TraceEvent> events{
      {"parser", "", 0, 12}, {"header", "a.h", 0, 2}, {"template", "k", 2, 9}, {"template", long_name, 3, 8}};
  remove_time_of_naming(events, 6);
  std::vector<double> lengths;
  std::ranges::transform(events, std::back_inserter(lengths), &TraceEvent::length);
  EXPECT_THAT(lengths, testing::Pointwise(DoubleNear(1e-9), std::vector{6.0, 2.0, 3.0, 2.0}));
  EXPECT_EQ(outermost({events.begin() + 1, events.end()}).size(), 2);
}

TEST(Flags, ACommaInDoubleQuotesSplitsNothing) {
  Strings values;
  for (const Flag& flag : parse_flags(
           {"-Xcompiler", R"("-Wl,-rpath,/a")", "-Xcompiler", R"("-g","-O2",-Wall)"}, Origin::benchmark, "/"))
    values.push_back(flag.value);
  EXPECT_THAT(values, ElementsAre("-Wl,-rpath,/a", "-g", "-O2", "-Wall"));
}

TEST(Traces, AHeaderSavesOnlyWhatNoOtherIncludes) {
  const TempFolder folder;
  const auto file = [&](const char* name, const char* text) {
    write_file(folder.path() / name, text);
    return (folder.path() / name).string();
  };
  const std::string source = file("k.cu", "#include <first.h>\n#include <second.h>\n");
  const Strings headers{file("sys/first.h", "#include <shared.h>\n"),
                        file("sys/shared.h", "#if 0\n#include <second.h>\n#endif\n"),
                        file("sys/second.h", "#include \"shared.h\"\n")};
  const Reading reading{20, {{"", headers[0], 0, 11}, {"", headers[1], 1, 10}, {"", headers[2], 11, 3}}};
  EXPECT_THAT(IncludeGraph(source, headers).savings(reading, [](const Path&) { return false; }),
              ElementsAre(Pair("first.h", DoubleNear(1, 1e-9)), Pair("second.h", DoubleNear(3, 1e-9))));
}

TEST(Traces, EachCompilersSpellingOfATemplateGivesOneName) {
  for (const char* instance : {"cub::CUB_300001_SM_900::Scan [cub::CUB_300001_SM_900::Scan<float, 4>]",
                               "cub::Scan<a<b>, (c)1>", "void cub::Scan<float>(float*)"})
    EXPECT_EQ(template_name(instance), "cub::Scan");
  EXPECT_EQ(template_name("std::__cxx11::list<int>::operator<<<int>"), "std::list::operator");
}

TEST(Quicker, NewSpillsAreHarmEvenWhereAnotherKernelLosesSome) {
  const auto kernel = [](const char* name, int spills) {
    CompiledKernel compiled;
    compiled.kernel.name = name;
    compiled.kernel.spill_stores = spills;
    compiled.kernel.bytes_hash = std::to_string(spills);
    return compiled;
  };
  const std::vector<CompiledKernel> before{kernel("a", 0), kernel("b", 4096)};
  EXPECT_FALSE(effect_on_code(before, before).is_harmful());
  const CodeEffect effect = effect_on_code(before, {kernel("a", 2048), kernel("b", 0)});
  EXPECT_TRUE(effect.is_harmful() && effect.spills == 2048 && effect.changed == 2);
}

TEST(Diagnostics, AreCountedByPlaceAndMessage) {
  EXPECT_THAT(
      diagnostics_in("a.cu:3:9: error: bad\n  note\na.cu:3:12: error: bad\nmy b.h(7): error #20-D: bad\n"
                     "a.cu:4:1: warning: error: no\nld: x.o: undefined reference to `f'\n"),
      ElementsAre(Diagnostic{"bad", "a.cu:3", 2}, Diagnostic{"undefined reference to `f'"}));
}

TEST(Diagnostics, TheCauseGoesBeforeMakesOwnLineAndKeepsItsEnd) {
  Finished finished;
  finished.errors = "bash: line 1: mpicxx: command not found\nmake: *** [Makefile:2: app] Error 127\n";
  EXPECT_EQ(first_error(finished), "bash: line 1: mpicxx: command not found");
  finished.errors = "/" + std::string(900, 'a') + ".cu:1: fatal error: gsl.h: No such file\n";
  EXPECT_THAT(first_error(finished), testing::EndsWith("gsl.h: No such file"));
}

}  // namespace
}  // namespace cubench
