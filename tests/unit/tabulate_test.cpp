// From records to rows and gates.
#include "analyze/tabulate.hpp"

#include "analyze/rounds.hpp"
#include "store/run_folder.hpp"
#include "support.hpp"

namespace cubench {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Tabulate : public testing::Test {
 protected:
  Tabulate() {
    run.plan.format = kRunFormat;
    run.plan.archs = {"sm_90"};
    run.plan.benchmarks.emplace_back().name = "b";
    run.machines.emplace_back().arch = "sm_90";
    for (const char* name : {"old", "new"}) {
      run.plan.variants.emplace_back().name = name;
      Build& build = run.builds.emplace_back();
      std::tie(build.benchmark, build.variant, build.kind) = std::tuple("b", name, ProgramKind::harness);
      build.cases = {"sum/x/i32/8"};
      build.full_cases = {"sum/x/i32/16"};
      build.compiles.emplace_back().source = "a.cu";
      build.compiles[0].samples.assign(12, {Seconds(1), Seconds(1), 1, {}});
    }
  }

  Kernel& add_kernel(size_t variant, const char* name, int stack = 0) {
    Kernel& kernel = run.builds[variant].compiles[0].kernels.emplace_back();
    std::tie(kernel.name, kernel.arch, kernel.stack, kernel.registers) = std::tuple(name, "sm_90", stack, 20);
    kernel.bytes_hash = kernel.unscheduled_hash = std::to_string(stack);
    return kernel;
  }

  // Each round's ratio wobbles by 0.1%.
  void add_rounds(int count, double ratio) {
    for (int i = 0; i < 2 * count; ++i) {
      Trial& trial = run.trials.emplace_back();
      trial.benchmark = "b";
      trial.variant = i % 2 == 0 ? "old" : "new";
      trial.round = static_cast<int>(run.trials.size() - 1) / 2;
      trial.wall = Seconds(1);
      CaseResult& result = trial.results.emplace_back();
      result.name = "sum/x/i32/8";
      result.time = Seconds(i % 2 == 0 ? 1 : ratio * (i % 4 == 1 ? 1.001 : 0.999));
      result.bytes = 100;
      result.kernels = {"_Z1kv"};
    }
  }

  Row row(const char* metric, const char* variant = "new") {
    for (const Row& found : tabulate(run).rows) {
      if (found.metric == metric && found.variant == variant) return found;
    }
    throw std::logic_error(metric);
  }

  GateOutcome gate(const char* rule) {
    run.plan.settings.fail_on = {rule};
    return tabulate(run).gates.at(0).outcome;
  }

  cubench::Run run;
};

TEST_F(Tabulate, ASlowerCaseNamesItsCause) {
  add_kernel(0, "_Z1kv");
  add_kernel(1, "_ZL1kv", 544);
  add_rounds(9, 2);
  EXPECT_EQ(row("time").verdict, Verdict::slower);
  EXPECT_EQ(row("time").note, "stack 0 → 544 B");
  EXPECT_NEAR(*row("bandwidth").ratio, 0.5, 0.001);
  EXPECT_LT(*row("bandwidth").low, *row("bandwidth").high);
  run.plan.settings.baseline = "new";
  EXPECT_EQ(row("time", "old").verdict, Verdict::faster);
}

TEST_F(Tabulate, OneWrongAnswerTakesEveryTime) {
  add_rounds(9, 0.5);
  run.trials[5].results[0].status = Status::wrong;
  EXPECT_EQ(row("time").verdict, Verdict::wrong);
  EXPECT_FALSE(row("time").value || row("time").ratio);
  EXPECT_EQ(exit_status(tabulate(run)), Exit::regression);
  run.plan.settings.baseline = "new";
  EXPECT_FALSE(row("time", "old").ratio);
}

TEST_F(Tabulate, FewRoundsGiveAnEstimateAndSayWhatWouldDecide) {
  add_rounds(3, 2);
  EXPECT_EQ(row("time").verdict, Verdict::undecided);
  EXPECT_NEAR(*row("time").ratio, 2, 0.01);
  EXPECT_THAT(row("time").note, HasSubstr("4 more rounds"));
}

TEST_F(Tabulate, SpoiledRoundsDoNotCount) {
  add_rounds(1, 9);
  run.trials[0].spoiled = "another process used the GPU";
  add_rounds(7, 1);
  EXPECT_EQ(row("time").verdict, Verdict::same);
  EXPECT_EQ(row("time").rounds, 7);
}

TEST_F(Tabulate, CompileTimesGetAVerdictOnlySideBySide) {
  run.builds[1].compiles[0].samples.assign(12, {Seconds(0.5), Seconds(0.5), 1, {}});
  EXPECT_EQ(row("cpu_time").verdict, Verdict::faster);
  run.builds[1].compiles[0].batch = "another";
  EXPECT_EQ(row("cpu_time").verdict, Verdict::undecided);
  EXPECT_EQ(row("cpu_time").ratio, 0.5);
}

TEST_F(Tabulate, KernelsPairLooselyOrAreListedAlone) {
  add_kernel(0, "_ZN3cub17CUB_200802_SM_9004ScanIiEEvT_");
  add_kernel(1, "_ZN3cub6detail4ScanIiLb1EEEvT_");
  add_kernel(0, "_Z4gonev");
  Strings notes;
  for (const Row& found : tabulate(run).rows) {
    if (found.metric == "code" && found.variant == "new") notes.push_back(found.note);
  }
  EXPECT_THAT(notes,
              testing::UnorderedElementsAre(HasSubstr("loose match"), "this variant has no such kernel"));
}

TEST_F(Tabulate, OnlyRegressionsTripRulesOnCode) {
  add_kernel(0, "_Z1kv", 16);
  add_kernel(1, "_Z1kv", 16).registers = 28;
  EXPECT_EQ(gate("stack>0"), GateOutcome::passed);
  EXPECT_EQ(gate("registers>+8"), GateOutcome::passed);
  EXPECT_EQ(gate("k:registers>+7"), GateOutcome::tripped);
  EXPECT_EQ(gate("other:registers>+7"), GateOutcome::unchecked);
  add_kernel(1, "_Z3newv", 8);
  EXPECT_EQ(gate("stack>0"), GateOutcome::tripped);
}

TEST_F(Tabulate, ATimingRuleNeedsEvidenceEitherWay) {
  EXPECT_EQ(gate("time>3%"), GateOutcome::unchecked);
  add_rounds(3, 1.05);
  EXPECT_EQ(gate("time>3%"), GateOutcome::unchecked);
  add_rounds(6, 1.05);
  EXPECT_EQ(gate("time>3%"), GateOutcome::tripped);
  EXPECT_EQ(gate("bandwidth>3%"), GateOutcome::tripped);
  EXPECT_EQ(gate("time>5%"), GateOutcome::unchecked);
  EXPECT_EQ(gate("time>6%"), GateOutcome::passed);
  run.trials[1].results[0].status = Status::skipped;
  EXPECT_EQ(gate("time>6%"), GateOutcome::unchecked);
}

TEST_F(Tabulate, AFilterReachesFullCasesAndOtherSizes) {
  run.plan.settings.filters = {"sum/*"};
  EXPECT_THAT(selected_cases(run, 0), ElementsAre("sum/x/i32/8"));
  run.plan.settings.filters = {"*/16", "sum/x/i32/77", "sum/y/i32/77"};
  EXPECT_THAT(selected_cases(run, 0), ElementsAre("sum/x/i32/16", "sum/x/i32/77"));
}

TEST_F(Tabulate, AStoredRunSurvivesALineCutShort) {
  add_rounds(2, 1);
  const TempFolder folder;
  save_plan(folder.path(), run.plan);
  save_builds(folder.path(), run.builds);
  const Path file = trial_file(folder.path());
  append_trial(file, run.trials[0]);
  write_file(file, read_file(file) + R"({"trial":{"bench)");
  EXPECT_EQ(load_run(folder.path()).trials.size(), 1U);
  append_trial(file, run.trials[1]);
  const auto stored = load_run(folder.path());
  EXPECT_TRUE(stored.plan == run.plan && stored.builds == run.builds);
  EXPECT_TRUE(stored.trials == std::vector(run.trials.begin(), run.trials.begin() + 2));

  write_file(file, "not JSON\n" + read_file(file));
  EXPECT_THAT([&] { load_run(folder.path()); }, Refuses("trials.jsonl:1 is damaged"));
  fs::remove(file);
  fs::create_symlink("/etc/passwd", file);
  EXPECT_THAT([&] { load_run(folder.path()); }, Refuses("outside itself"));
  run.plan.format = kRunFormat + 1;
  save_plan(folder.path(), run.plan);
  EXPECT_THAT([&] { load_run(folder.path()); }, Refuses("upgrade"));
}

}  // namespace
}  // namespace cubench
