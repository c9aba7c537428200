// From records to rows and gates.
#include "analyze/tabulate.hpp"

#include "analyze/rounds.hpp"
#include "measure/stopping.hpp"
#include "report/wording.hpp"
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

  Row row(Metric metric, const char* variant = "new") {
    for (const Row& found : tabulate(run).rows) {
      if (found.metric == metric && found.variant == variant) return found;
    }
    throw std::logic_error(std::string(metric->name));
  }

  // Every trial gets one more case, which takes `ratio` times as long under "new".
  void add_to_trials(std::string_view name, double ratio, bool secondary) {
    for (Trial& trial : run.trials) {
      CaseResult& result = trial.results.emplace_back(without_time(name, Status::ok, ""));
      result.time = Seconds(trial.variant == "new" ? ratio : 1);
      result.secondary = secondary;
    }
  }

  void make_plain_program() {
    for (Build& build : run.builds) {
      build.kind = ProgramKind::plain;
      build.cases = build.full_cases = {};
    }
  }

  NextRound next_round() { return plan_round(run, 0, 1, trials_by_benchmark(run)[0]); }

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
  EXPECT_EQ(note_text(row("time")), "stack 0 → 544 B");
  EXPECT_NEAR(*row("bandwidth").ratio, 0.5, 0.001);
  EXPECT_LT(*row("bandwidth").low, *row("bandwidth").high);
  run.plan.settings.baseline = "new";
  EXPECT_EQ(row("time", "old").verdict, Verdict::faster);
}

TEST_F(Tabulate, ACauseThatPointsAgainstTheChangeIsNotGiven) {
  add_kernel(0, "_Z1kv");
  add_kernel(1, "_ZL1kv", 544);
  add_rounds(9, 0.5);
  EXPECT_EQ(note_text(row("time")), "no evident cause in the code");
  run.builds[0].compiles[0].kernels[0].instructions = 200;
  run.builds[1].compiles[0].kernels[0].instructions = 100;
  EXPECT_THAT(row("time").reason<CodeChange>()->causes,
              testing::ElementsAre(Cause{Cause::Kind::instructions, 200, 100}));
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
  EXPECT_THAT(note_text(row("time")), HasSubstr("4 more rounds"));
}

TEST_F(Tabulate, SpoiledRoundsDoNotCount) {
  add_rounds(1, 9);
  run.trials[0].spoiled = "another process used the GPU";
  add_rounds(7, 1);
  EXPECT_EQ(row("time").verdict, Verdict::same);
  EXPECT_EQ(row("time").rounds, 7);
}

TEST_F(Tabulate, AFailureInASpoiledRoundIsTriedAgain) {
  add_rounds(1, 1);
  run.trials[0].spoiled = "another process used the GPU";
  run.trials[1].results = {without_time(kProcessCase, Status::failed, "out of memory")};
  EXPECT_TRUE(next_round().cases[1]);
  make_plain_program();
  EXPECT_TRUE(next_round().cases[1]);
  add_rounds(9, 1);
  EXPECT_EQ(row("time").verdict, Verdict::same);
  EXPECT_EQ(exit_status(tabulate(run)), Exit::fine);
  EXPECT_FALSE(next_round().is_needed());
}

TEST_F(Tabulate, APrintedTimesLastDigitBoundsItsInterval) {
  add_rounds(9, 1);
  for (Trial& trial : run.trials)
    std::tie(trial.results[0].time, trial.results[0].resolution) = std::pair(Seconds(0.02), Seconds(0.01));
  EXPECT_TRUE(row("time").verdict == Verdict::undecided && row("time").has(Remark::too_few_digits));
  EXPECT_NEAR(*row("time").high, 0.025 / 0.015, 1e-9);
  EXPECT_EQ(gate("time>3%"), GateOutcome::unchecked);
  EXPECT_FALSE(next_round().is_needed());
  EXPECT_EQ(gate("time>70%"), GateOutcome::passed);
}

TEST_F(Tabulate, AVariantThatIsOftenFarSlowerIsNotTheSame) {
  for (int rounds = 1; rounds <= 80; ++rounds) {
    add_rounds(1, rounds % 4 == 0 ? 5 : 1);
    EXPECT_NE(row("time").verdict, Verdict::same) << rounds;
    EXPECT_NE(gate("time>3%"), GateOutcome::passed) << rounds;
  }
  EXPECT_NEAR(row("time").reason<UnevenRounds>()->mean_ratio, 2, 0.01);
  EXPECT_FALSE(next_round().is_needed());
}

TEST_F(Tabulate, HiccupsOnBothSidesAreNoTail) {
  for (int rounds = 1; rounds <= 40; ++rounds)
    add_rounds(1, rounds % 20 == 3 ? 3 : rounds % 20 == 7 ? 1.0 / 3 : 1);
  EXPECT_EQ(row("time").verdict, Verdict::same);
}

TEST_F(Tabulate, ARuleOnAPhaseNeedsEvidence) {
  for (size_t variant = 0; variant < 2; ++variant) {
    for (CompileSample& sample : run.builds[variant].compiles[0].samples)
      sample.phases["ptxas"] = Seconds(1.0 + variant);
  }
  EXPECT_FALSE(row("phase.ptxas").low);
  EXPECT_EQ(gate("phase.ptxas>10%"), GateOutcome::tripped);
  EXPECT_EQ(gate("phase.ptxas>110%"), GateOutcome::passed);
  for (Build& build : run.builds) build.compiles[0].samples.resize(1);
  EXPECT_EQ(gate("phase.ptxas>10%"), GateOutcome::unchecked);
  EXPECT_EQ(gate("phase.ptxas>110%"), GateOutcome::unchecked);
}

TEST_F(Tabulate, AProgramsTotalTripsARuleOnlyWhenItIsDecidedlyBeyond) {
  make_plain_program();
  add_rounds(12, 1);
  add_to_trials("(GPU idle)", 9, true);
  add_to_trials(kProcessCase, 1.2, true);
  EXPECT_EQ(gate("time>3%"), GateOutcome::tripped);
  EXPECT_EQ(gate("sum/*:time>3%"), GateOutcome::tripped);
  EXPECT_EQ(gate("time>30%"), GateOutcome::passed);
  add_to_trials("other", 2, false);
  EXPECT_EQ(gate("sum/*:time>3%"), GateOutcome::passed);
}

TEST_F(Tabulate, ACaseThatAllSkipAlikeIsListedAndFailsNoRule) {
  add_rounds(12, 1);
  for (Trial& trial : run.trials)
    trial.results.push_back(without_time("peer", Status::skipped, "needs two GPUs"));
  EXPECT_EQ(gate("time>3%"), GateOutcome::passed);
  EXPECT_THAT(gate_lines(tabulate(run).gates[0]),
              ElementsAre("b peer under new is left out: needs two GPUs"));
  EXPECT_EQ(gate("bandwidth>3%"), GateOutcome::passed);
  EXPECT_EQ(gate("peer:time>3%"), GateOutcome::unchecked);
  EXPECT_EQ(gate("pe*:time>3%"), GateOutcome::unchecked);
  run.trials[1].results[1].message = "its own reason";
  EXPECT_EQ(gate("time>3%"), GateOutcome::unchecked);
}

TEST_F(Tabulate, AddedAndRemovedKernelsFailOnlyTheRulesThatTheyBreak) {
  add_kernel(0, "_Z1kv");
  add_kernel(1, "_Z1kv");
  add_kernel(0, "_Z4gonev");
  add_kernel(1, "_Z5addedv", 8);
  for (const char* rule : {"registers>+8", "registers>5%", "code>identical", "stack>8", "occupancy>5%"})
    EXPECT_EQ(gate(rule), GateOutcome::passed) << rule;
  EXPECT_EQ(gate_lines(tabulate(run).gates[0]).size(), 2U);
  EXPECT_EQ(gate("stack>0"), GateOutcome::tripped);
  EXPECT_EQ(gate("gone:registers>+8"), GateOutcome::unchecked);
  EXPECT_EQ(gate("added:registers>+8"), GateOutcome::unchecked);
  run.builds[1].compiles[0].error = "it does not compile";
  EXPECT_EQ(gate("registers>+8"), GateOutcome::unchecked);
}

TEST_F(Tabulate, AKernelThatOneVariantLaunchesIsJudgedInTheSum) {
  make_plain_program();
  add_rounds(12, 1);
  add_to_trials(kAllKernelsCase, 1.05, true);
  for (Trial& trial : run.trials) {
    trial.results[0].launches = 1;
    if (trial.variant == "new") trial.results[0].name = "fused()";
  }
  EXPECT_EQ(gate("time>10%"), GateOutcome::passed);
  EXPECT_EQ(gate("time>3%"), GateOutcome::tripped);
  EXPECT_EQ(gate("fused:time>10%"), GateOutcome::unchecked);
}

TEST_F(Tabulate, OnlyABaselineThatWasAskedForIsNotTheFirst) {
  run.plan.variants[1].name = "-O3";
  EXPECT_EQ(baseline_index(run.plan), 0U);
}

TEST_F(Tabulate, CompileTimesGetAVerdictOnlySideBySide) {
  run.builds[1].compiles[0].samples.assign(12, {Seconds(0.5), Seconds(0.5), 1, {}});
  EXPECT_EQ(row("cpu_time").verdict, Verdict::faster);
  run.builds[1].compiles[0].batch = "another";
  EXPECT_EQ(row("cpu_time").verdict, Verdict::undecided);
  EXPECT_EQ(row("cpu_time").ratio, 0.5);
}

TEST_F(Tabulate, TheWallTimeOfALinkDoesNotBorrowTheSourcesNoise) {
  for (Build& build : run.builds) {
    Compile link{.source = std::string(kLinkItem)};
    const Seconds time(build.variant == "old" ? 1 : 0.5);
    link.samples = {{time, time, 1, {}}};
    build.compiles.insert(build.compiles.begin(), link);
  }
  EXPECT_EQ(row("cpu_time").verdict, Verdict::faster);
  EXPECT_EQ(row("wall_time").verdict, Verdict::undecided);
}

TEST_F(Tabulate, KernelsPairLooselyOrAreListedAlone) {
  add_kernel(0, "_ZN3cub17CUB_200802_SM_9004ScanIiEEvT_");
  add_kernel(1, "_ZN3cub6detail4ScanIiLb1EEEvT_");
  add_kernel(0, "_Z4gonev");
  Strings notes;
  for (const Row& found : tabulate(run).rows) {
    if (found.metric == "code" && found.variant == "new") notes.push_back(note_text(found));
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
