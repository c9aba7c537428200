#include "report/report.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <span>
#include <sstream>

#include "base/error.hpp"
#include "report/escape.hpp"
#include "report/numbers.hpp"

namespace cubench {
namespace {

using testing::HasSubstr;
using testing::Not;

Table table_of(const Strings& variants) {
  Table table;
  table.title = "example";
  table.baseline = variants[0];
  for (const std::string& name : variants) table.variants.emplace_back().name = name;
  return table;
}

Row& add(Table& table, const std::string& item, size_t variant, Metric metric, std::optional<double> value) {
  Row& row = table.rows.emplace_back(Row{"scan", item, table.variants[variant].name, metric, value});
  if (variant == 0) row.verdict = Verdict::baseline;
  return row;
}

// Every other variant takes `ratio` times the baseline's 100 µs, give or take 0.3%.
Row& add_case(Table& table, const std::string& item, double ratio, Verdict verdict) {
  add(table, item, 0, "time", 1e-4).rounds = 9;
  for (size_t variant = 1; variant < table.variants.size(); ++variant) {
    Row& row = add(table, item, variant, "time", 1e-4 * ratio);
    std::tie(row.ratio, row.low, row.high, row.verdict) =
        std::tuple(ratio, ratio - 0.003, ratio + 0.003, verdict);
  }
  return table.rows.back();
}

void add_absent(Table& table, const std::string& item, Verdict verdict, const std::string& cause) {
  Row& row = add_case(table, item, 1, verdict);
  row.value = row.ratio = row.low = row.high = std::nullopt;
  row.reasons = {Message{cause}};
}

Table example() {
  Table table = table_of({"nvcc-13.0", "clang-22"});
  table.variants[1].compiler = "clang";
  table.variants[1].version = "22.1.0";
  table.variants[1].flags = {"-DNAME=a b"};
  table.machines.emplace_back().gpu = "Some GPU";
  table.machines[0].driver = "580.1";
  table.timers = {"cupti"};
  table.warnings = {"clang-22 uses CUDA 12.9, nvcc-13.0 uses 13.0"};

  for (size_t variant = 0; variant < 2; ++variant) {
    Row& row = add(table, "scan.cu", variant, "cpu_time", variant == 0 ? 4 : 3);
    std::tie(row.spread, row.rounds) = std::tuple(0.02, 3);
    if (variant == 0) row.reasons = {Remark::cached};
  }
  std::tie(table.rows.back().ratio, table.rows.back().verdict) = std::tuple(0.75, Verdict::undecided);
  for (size_t variant = 0; variant < 2; ++variant) add(table, "scan.cu", variant, "phase.ptxas", 0.5);
  const std::string kernel = "void grade<float>(Table const*)";
  add(table, kernel, 0, "code", std::nullopt);
  add(table, kernel, 1, "code", std::nullopt).verdict = Verdict::different;
  table.rows.back().reasons = {CodeChange{.causes = {{Cause::Kind::stack, 0, 544}}}};
  for (size_t variant = 0; variant < 2; ++variant) add(table, kernel, variant, "stack", 544 * variant);
  add_case(table, "steady", 1.001, Verdict::same);
  add_case(table, "slow", 1.061, Verdict::slower).reasons = {
      CodeChange{.causes = {{Cause::Kind::load_width, 128, 32}}}};
  table.gates = {{"time>3%", GateOutcome::tripped, {{GateOutcome::tripped, table.rows.back()}}}};
  for (size_t variant = 0; variant < 2; ++variant) add(table, "slow", variant, "bandwidth", 2e12);
  add_absent(table, "=<b>|a_b_%\"中\"\x1b[0m", Verdict::wrong, "element 7 is 3, not 4");
  return table;
}

std::string printed(const Table& table, Style style = {}, const Selection& selection = {}) {
  std::ostringstream out;
  write_report(out, table, selection, style);
  return out.str();
}

std::string headline(const Table& table, const Selection& selection = {}) {
  return split(printed(table, {.width = 1000}, selection), '\n').at(0);
}

// CUBENCH_UPDATE_GOLDEN=1 writes the files again.
TEST(Report, MatchesTheGoldenFiles) {
  for (const auto& [format, suffix] : {std::pair{Format::table, "txt"},
                                       {Format::md, "md"},
                                       {Format::csv, "csv"},
                                       {Format::json, "json"},
                                       {Format::latex, "tex"},
                                       {Format::junit, "xml"}}) {
    const Path file = Path(CUBENCH_TESTS) / "golden" / formatted("report.{}", suffix);
    if (!variable("CUBENCH_UPDATE_GOLDEN").empty()) write_file(file, printed(example(), {format}));
    EXPECT_EQ(printed(example(), {format}), read_file(file));
  }
}

TEST(Summary, IsTheGeometricMeanOverCasesThatTheVariantAndTheBaselinePassed) {
  Table table = table_of({"a", "b", "c"});
  add_case(table, "up", 4, Verdict::slower);
  add_case(table, "down", 0.5, Verdict::faster);
  add_absent(table, "broken under c", Verdict::failed, "crashed");
  add_case(table, "idle", 9, Verdict::slower);
  for (Row& row : table.rows) row.secondary = row.item == "idle";
  EXPECT_EQ(summarize(table, "").at(1).cases, 3);
  const Summary c = summarize(table, "").at(2);
  EXPECT_EQ(c.cases, 2);
  EXPECT_DOUBLE_EQ(*c.ratio, std::sqrt(2));
  EXPECT_DOUBLE_EQ(*c.low, std::sqrt(3.997 * 0.497));
  EXPECT_DOUBLE_EQ(*c.high, std::sqrt(4.003 * 0.503));
  table.rows[2].low = table.rows[2].high = std::nullopt;
  EXPECT_THAT(summarize(table, "").at(2).text, HasSubstr("run time about +41% over 2 common cases"));
}

// As add_case, for a part of the program `benchmark`.
void add_part(Table& table, const std::string& benchmark, Role role, double seconds, double ratio,
              std::int64_t launches = 0) {
  add_case(table, std::to_string(table.rows.size()), ratio, ratio > 1 ? Verdict::slower : Verdict::faster);
  for (Row& row : std::span(table.rows).last(2)) {
    std::tie(row.benchmark, row.role, row.launches) = std::tie(benchmark, role, launches);
    row.value = *row.value * seconds / 1e-4;
    row.secondary = role == Role::process || role == Role::all_kernels;
  }
}

TEST(Summary, CountsAProgramOnceByItsTotal) {
  Table table = table_of({"a", "b"});
  add_part(table, "p", Role::kernel, 2e-6, 2, 1);
  add_part(table, "p", Role::kernel, 1e-3, 0.5, 50);
  EXPECT_NEAR(*summarize(table, "").at(1).ratio, 0.50006, 1e-5);
  add_part(table, "p", Role::all_kernels, 50e-3, 0.51);
  EXPECT_DOUBLE_EQ(*summarize(table, "").at(1).ratio, 0.51);

  add_part(table, "q", Role::printed, 3, 2);
  add_part(table, "q", Role::printed, 1, 2.16);
  EXPECT_NEAR(*summarize(table, "").at(1).ratio, std::sqrt(0.51 * 2.04), 1e-9);
}

TEST(Summary, TellsOfALargeChangeInWallTime) {
  Table table = table_of({"a", "b"});
  add_part(table, "p", Role::kernel, 1, 0.9, 1);
  add_part(table, "p", Role::process, 1, 1.09);
  EXPECT_THAT(headline(table), Not(HasSubstr("wall")));
  add_part(table, "q", Role::process, 1, 1.5);
  EXPECT_THAT(headline(table), HasSubstr("wall time +50.0% [49.7, 50.3] for q"));
}

TEST(Summary, CallsAnswersRightOnlyWhenAllWereChecked) {
  Table table = table_of({"a", "b"});
  EXPECT_THAT(headline(table), Not(HasSubstr("right")));
  add_case(table, "fine", 1, Verdict::same);
  EXPECT_THAT(headline(table), HasSubstr("all answers right"));
  table.unchecked = {"solver"};
  EXPECT_THAT(headline(table), HasSubstr("answers not checked for solver"));
  table.unchecked.clear();
  table.differing = {"solver"};
  EXPECT_THAT(headline(table), Not(HasSubstr("right")));
  table.differing.clear();
  add_absent(table, "bad", Verdict::wrong, "off by one");
  const Selection fine{{}, {}, {"fine"}, {}};
  EXPECT_THAT(headline(table, fine), Not(HasSubstr("right")));
  EXPECT_THAT(printed(table, {}, fine), HasSubstr("Outside this selection: 1 failed or wrong result"));
  EXPECT_THAT(printed(table, {Format::junit}, fine), HasSubstr("<failure"));
}

TEST(Selection, KeepsFailuresUnderAnotherMetricAndSortsSizesAsNumbers) {
  EXPECT_THAT(printed(example(), {}, {{}, {"bandwidth"}, {}, {}}), HasSubstr("element 7 is 3"));
  EXPECT_THAT(printed(example(), {}, {{}, {"stack"}, {}, {}}), Not(HasSubstr("element 7 is 3")));
  EXPECT_THROW(printed(example(), {}, {{}, {"stak"}, {}, {}}), Error);
  EXPECT_THROW(printed(example(), {}, {{}, {}, {"nothing"}, {}}), Error);
  Table table = table_of({"a"});
  for (const char* item : {"x/4096", "x/512", "x/65536"}) add_case(table, item, 1, Verdict::same);
  apply_selection({{}, {}, {}, Order::name}, table);
  EXPECT_EQ(table.rows[0].item + table.rows[1].item, "x/512x/4096");
}

TEST(Folding, KeepsChangesFailuresAndCauses) {
  Table table = table_of({"a", "b"});
  for (int i = 0; i < 50; ++i) add_case(table, formatted("steady{}", i), 1, Verdict::same);
  for (int i = 0; i < 30; ++i) add_absent(table, formatted("peer{}", i), Verdict::skipped, "needs 2 GPUs");
  add_case(table, "slow", 1.02, Verdict::slower);
  add_absent(table, "bad", Verdict::failed, "crashed");
  const std::string text = printed(table);
  EXPECT_THAT(text, Not(HasSubstr("steady")));
  EXPECT_THAT(text, HasSubstr("(50 same)"));
  EXPECT_THAT(text, HasSubstr("skipped: needs 2 GPUs"));
  EXPECT_LT(text.find("crashed"), text.find("\nslow"));
  EXPECT_THAT(printed(table, {.all = true}), HasSubstr("steady49"));
}

TEST(Folding, PutsAFailedBuildFirstAndShortensLongKernels) {
  Table table = table_of({"a"});
  add(table, "k.cu", 0, "cpu_time", std::nullopt).verdict = Verdict::failed;
  const std::string kernel = formatted("void k<(Mode)1>(void (*)(int), {:T<80})", "");
  add(table, kernel, 0, "registers", 32);
  const std::string text = printed(table);
  EXPECT_LT(text.find("Compile time"), text.find("Machine code"));
  EXPECT_THAT(text, HasSubstr("void k<(Mode)1>(...)"));
  EXPECT_THAT(printed(table, {.all = true, .width = 200}), HasSubstr(kernel));
}

void add_kernel(Table& table, const std::string& name, const std::vector<Cause>& causes) {
  add(table, name, 0, "code", std::nullopt);
  Row& row = add(table, name, 1, "code", std::nullopt);
  row.verdict = Verdict::different;
  row.reasons = {CodeChange{.causes = causes}};
  add(table, name, 0, "registers", 32);
  add(table, name, 1, "registers", causes.empty() ? 32 : 40);
}

Table many_kernels() {
  const Cause more_stack{Cause::Kind::stack, 0, 64};
  const Cause wider_loads{Cause::Kind::load_width, 32, 128};
  Table table = table_of({"a", "b"});
  for (int i = 0; i < 40; ++i) add_kernel(table, formatted("void cub::Scan<{}>(int*)", i), {more_stack});
  add_kernel(table, "plain(int*)", {});
  add_kernel(table, "quicker(int*)", {wider_loads});
  add_kernel(table, "both(int*)", {more_stack, wider_loads});
  return table;
}

TEST(Kernels, AreCountedByHowTheyLookAndTheUsersComeFirst) {
  const std::string text = printed(many_kernels(), {.width = 200});
  EXPECT_THAT(text, HasSubstr("kernels: 43 different (40 worse, 1 better, 1 mixed)"));
  EXPECT_THAT(text, HasSubstr("Code looks worse under b: more stack (41 kernels)"));
  EXPECT_THAT(text, HasSubstr("void cub::Scan<0>(int*), and 39 more instances (39 worse)"));
  EXPECT_THAT(text, Not(HasSubstr("Scan<1>")));
  EXPECT_LT(text.find("plain("), text.find("cub::Scan"));
}

TEST(Selection, LeavesOutWhatFollowsAnExclamationMarkAndSpeaksOfWhatItKeeps) {
  EXPECT_EQ(headline(many_kernels(), {{}, {"registers"}, {"!cub::*"}, {}}),
            "b against a: registers: 2 higher, 1 equal");
  EXPECT_THAT(headline(many_kernels(), {{}, {}, {"*(int*)", "!cub::*", "!both"}, {}}),
              HasSubstr("2 different (1 better)"));
}

TEST(Summary, KeepsAVariantsCompileTimeWhereAnotherFails) {
  Table table = table_of({"a", "b", "c"});
  add(table, "k.cu", 0, "cpu_time", 2);
  add(table, "k.cu", 1, "cpu_time", 1).ratio = 0.5;
  add(table, "k.cu", 2, "cpu_time", std::nullopt).verdict = Verdict::failed;
  EXPECT_THAT(summarize(table, "").at(1).text, HasSubstr("compile time about -50%"));
}

TEST(Summary, RanksVariantsOnlyAsFarAsTheirIntervalsTell) {
  Table table = table_of({"a", "slow", "twin", "quick"});
  add_case(table, "k", 1, Verdict::same);
  for (const auto& [variant, ratio] : {std::pair{1, 1.2}, {3, 0.8}})
    table.rows[variant].ratio = table.rows[variant].low = table.rows[variant].high = ratio;
  EXPECT_THAT(printed(table), HasSubstr("By run time: 1. quick, 2. a, 2. twin, 4. slow"));
  add_absent(table, "fails under quick", Verdict::failed, "");
  EXPECT_THAT(printed(table), HasSubstr("By run time: 1. a, 1. twin, 3. slow\n"));
}

TEST(Folding, OpensWithALineForEachOfManyBenchmarksAndFoldsContext) {
  Table table = table_of({"a", "b"});
  for (int i = 1; i <= 5; ++i) {
    add_part(table, formatted("app{}", i), Role::kernel, 1, 1 + (0.1 * i), 1);
    add_part(table, formatted("app{}", i), Role::process, 1, 1.01);
  }
  const std::string text = printed(table);
  EXPECT_THAT(text, testing::ContainsRegex("Benchmarks .*\napp5 +\\+50.0%.*\napp4 "));
  EXPECT_THAT(text, HasSubstr("5 cases folded (5 for context)"));
  EXPECT_THAT(printed(table, {.all = true}), HasSubstr("app1: 2 for context"));
}

TEST(Report, PutsATrippedRuleFirst) {
  Table table = example();
  table.gates.insert(table.gates.begin(), {"stack>0", GateOutcome::unchecked});
  const std::string text = printed(table);
  EXPECT_LT(text.find("tripped"), text.find("could not be checked"));
}

TEST(Markdown, FitsAPullRequestComment) {
  Table table = table_of({"a", "b"});
  for (int i = 0; i < 3000; ++i)
    add_absent(table, formatted("case{}", i), Verdict::failed, formatted("{:x<300}", i));
  const std::string text = printed(table, {Format::md});
  EXPECT_LT(text.size(), 65536);
  EXPECT_THAT(text, HasSubstr("3000 failed"));
  EXPECT_THAT(text, HasSubstr("cases folded"));
}

TEST(Terminal, UsesColourOnlyAsAnExtra) {
  std::string coloured = printed(example(), {.colour = true});
  EXPECT_THAT(coloured, HasSubstr("\x1b[31mslower\x1b[0m"));
  for (const char* code : {"0", "1", "2", "31", "32", "33"})
    coloured = replace_all(coloured, formatted("\x1b[{}m", code), "");
  EXPECT_EQ(coloured, printed(example()));
}

RC_GTEST_PROP(Terminal, FitsEightyColumnsWhateverTheNames,
              (const std::string& name, const std::string& note)) {
  Strings variants;
  for (int i = *rc::gen::inRange(1, 9); i > 0; --i) variants.push_back(formatted("{}中文{}", name, i));
  Table table = table_of(variants);
  add_case(table, name + note + name, 1.5, Verdict::slower).reasons = {Message{note}};
  for (const std::string& line : split(printed(table), '\n')) {
    RC_ASSERT(display_width(line) <= 80U);
    RC_ASSERT(printable(line) == line);
  }
}

RC_GTEST_PROP(Escapes, LeaveNoMarkup, (const std::string& text)) {
  RC_ASSERT(xml_text(text).find_first_of("<>\"") == std::string::npos);
  RC_ASSERT(csv_field(text).find_first_of("=+-@") != 0U);
  const std::string markdown = replace_all(replace_all(markdown_text(text), "\\\\", ""), "\\|", "");
  RC_ASSERT(markdown.find_first_of("|<\n") == std::string::npos);
}

TEST(Numbers, ShowNoMoreDigitsThanTheEvidence) {
  EXPECT_EQ(change_text(1.061, 1.058, 1.064), "+6.1% [5.8, 6.4]");
  EXPECT_EQ(change_text(1.2534, 1.1012, 1.3901), "+25% [10, 40]");
  EXPECT_EQ(change_text(0.99999, 0.9981, 1.0011), "+0.0% [-0.2, 0.2]");
  EXPECT_EQ(change_text(4.31, 4.2, 4.44), "4.3× [4.2, 4.5]");
  EXPECT_EQ(change_text(0.731, {}, {}), "-27%");
  EXPECT_EQ(quantity(70.123e-6, "s"), "70.1 µs");
  EXPECT_EQ(quantity(70.123e-6, "s", 0.2), "70 µs");
  EXPECT_EQ(quantity(999.9e-6, "s"), "1.00 ms");
  EXPECT_EQ(quantity(2446.2e9, "B/s"), "2446 GB/s");
  EXPECT_EQ(display_width("中文a"), 5);
}

}  // namespace
}  // namespace cubench
