#include "analyze/tabulate.hpp"

#include <set>

#include "analyze/build_notes.hpp"
#include "analyze/compile_rows.hpp"
#include "analyze/gates.hpp"
#include "analyze/rows.hpp"
#include "base/error.hpp"

namespace cubench {
namespace {

// Where the variants differ in more than was asked for.
void warn_of_differences(const Run& run, Table& table) {
  const Variant& base = run.plan.variants[baseline_index(run.plan)];
  const bool uses_cub = std::any_of(table.rows.begin(), table.rows.end(), [](const Row& row) {
    return row.metric == "code" && (contains(row.item, "cub::") || contains(row.item, "thrust::"));
  });
  for (const Variant& variant : run.plan.variants) {
    for (const std::string& note : variant.notes) table.warnings.push_back(variant.name + ": " + note);
    const auto differs = [&](const char* what, std::string Variant::* field) {
      if (variant.*field == base.*field || (variant.*field).empty() || (base.*field).empty()) return;
      table.warnings.push_back(
          formatted("{} uses {}{}, {} uses {}", variant.name, what, variant.*field, base.name, base.*field));
    };
    differs("", &Variant::cxx_library);
    if (uses_cub) differs("CUB ", &Variant::cub_version);
    if (variant.compiler != base.compiler && variant.toolkit != base.toolkit) {
      table.warnings.insert(
          table.warnings.begin(),
          formatted("{} uses CUDA {}, {} uses {}, so their headers, libraries and ptxas differ too",
                    variant.name, variant.toolkit, base.name, base.toolkit));
    }
  }
  for (const Build& build : run.builds) {
    for (const std::string& note : build.notes) {
      append_new(table.warnings, formatted("{} under {}: {}", build.benchmark, build.variant, note));
    }
    Strings ignored;
    for (const Compile& compile : build.compiles) {
      for (const std::string& flag : compile.ignored_flags) append_new(ignored, flag);
    }
    if (!ignored.empty())
      table.warnings.push_back(formatted("{} under {}: the compiler did not use {}", build.benchmark,
                                         build.variant, join(ignored, ", ")));
  }
}

Strings flags_in_effect(const Compile& compile) {
  Strings flags = compile.used_flags;
  for (const std::string& ignored : compile.ignored_flags) {
    std::erase(flags, ignored);
    std::erase(flags, "-Xcompiler=" + ignored);
  }
  return flags;
}

void describe_trials(const Run& run, Table& table) {
  std::map<std::string, std::set<std::pair<std::string, int>>> spoiled;

  for (const Trial& trial : run.trials) {
    for (const std::string& library : trial.libraries) append_new(table.libraries[trial.variant], library);
    for (const CaseResult& result : trial.results) {
      if (!result.timer.empty()) append_new(table.timers, result.timer);
    }

    if (!trial.spoiled.empty()) spoiled[trial.spoiled].emplace(trial.benchmark, trial.round);
  }

  for (const auto& [reason, rounds] : spoiled) {
    table.notes.push_back(formatted("{} set aside: {}", counted(rounds.size(), "round"), reason));
  }
}

void describe_shards(const Run& run, Table& table) {
  if (run.shards.size() == 1 && run.shards[0].name.empty()) return;
  table.shards = run.shards;
  Strings models;
  for (const Machine& machine : run.machines) {
    Strings benchmarks;
    for (const Shard& shard : run.shards) {
      for (const std::string& name : shard.machine == machine.id ? shard.benchmarks : Strings{})
        append_new(benchmarks, name);
    }
    if (benchmarks.empty()) continue;
    const std::string gpu =
        machine.gpu.empty() ? "" : formatted(", {} ({})", machine.gpu, machine.gpu_uuid.substr(0, 12));
    table.notes.push_back(
        formatted("Measured on {}{}: {}", machine.host, gpu, shortened(join(benchmarks, ", "), 200)));
    if (!machine.gpu.empty()) append_new(models, machine.gpu);
  }
  if (models.size() > 1) {
    table.warnings.push_back(
        formatted("The benchmarks ran on different GPUs ({}), each on one of them.", join(models, ", ")));
  }
}

// What each variant printed otherwise than the baseline, as its last round saw it. By then the lines that
// differ from run to run are known, and left out.
void describe_outputs(const Run& run, Table& table) {
  std::map<std::pair<std::string, std::string>, const Trial*> latest;
  for (const Trial& trial : run.trials) {
    const Trial*& known = latest[{trial.benchmark, trial.variant}];
    if (trial.spoiled.empty() && (known == nullptr || known->round < trial.round)) known = &trial;
  }
  const auto quoted = [](const std::string& line) { return line.empty() ? "nothing" : '"' + line + '"'; };
  for (const auto& [names, trial] : latest) {
    if (trial == nullptr) continue;
    for (const OutputDifference& difference : trial->differences) {
      append_new(table.differing, trial->benchmark);
      table.notes.push_back(formatted("{} under {} prints {} where the baseline prints {}", trial->benchmark,
                                      trial->variant, quoted(difference.variant),
                                      quoted(difference.baseline)));
    }
  }
}

void describe_commits(const Run& run, size_t benchmark, Table& table) {
  std::map<std::string, std::string> by_variant;
  std::set<std::string> commits;
  for (size_t variant = 0; variant < run.plan.variants.size(); ++variant) {
    const Build& build = run.build(benchmark, variant);
    commits.insert(build.commit);
    if (!build.commit.empty()) by_variant[build.benchmark + " under " + build.variant] = build.commit;
  }
  if (commits.size() > 1) return table.commits.merge(by_variant);
  if (!by_variant.empty()) table.commits[run.plan.benchmarks[benchmark].name] = *commits.begin();
}

void describe_sources(const Run& run, Table& table) {
  for (const Build& build : run.builds) {
    for (const Compile& compile : build.compiles) {
      if (!compile.used_flags.empty())
        table.source_flags.push_back(
            {build.benchmark, compile.source, build.variant, flags_in_effect(compile)});
    }
  }
  if (!table.source_flags.empty()) return;
  // An earlier version's run knows only what each benchmark added, and what a project gave its CUDA sources.
  for (size_t i = 0; i < run.builds.size(); ++i) {
    const Benchmark& benchmark = run.plan.benchmarks[i / run.plan.variants.size()];
    if (!benchmark.rev.empty()) table.commits[benchmark.name] = benchmark.rev;
    if (!benchmark.flags.empty()) table.benchmark_flags[benchmark.name] = benchmark.flags;
    for (const Compile& compile : run.builds[i].compiles) {
      for (const std::string& flag : compile.flags) append_new(table.benchmark_flags[benchmark.name], flag);
    }
  }
}

void note_unmeasured(const Strings& names, size_t runnable, const Run& run, Table& table) {
  if (names.empty()) return;
  const std::string folder = quote_words({with_tilde(run.folder)});
  const std::string which = names.size() == runnable ? "" : " for " + shortened(join(names, ", "), 200);
  table.how_to_measure =
      formatted("Run time was not measured{0}; on a host with a GPU: {1}/cubench measure {1}", which, folder);
}

void note_unrunnable(const Run& run, Table& table) {
  for (const Build& build : run.builds) {
    if (!build.cannot_run.empty())
      append_new(table.notes, formatted("{} cannot be measured: {}", build.benchmark, build.cannot_run));
  }
  Strings names;
  for (size_t b = 0; b < run.plan.benchmarks.size() && !run.cut_short; ++b) {
    const Benchmark& benchmark = run.plan.benchmarks[b];
    if (!is_runnable(run, b) && run.build(b, 0).error.empty() && benchmark.compile_commands.empty())
      names.push_back(benchmark.name);
    std::erase(names, benchmark.part_of);
  }
  if (names.empty()) return;
  table.notes.push_back(formatted(
      "No run time for {}: there is no program, which takes a main, cases on the harness, or --run.",
      shortened(join(names, ", "), 200)));
}

}  // namespace

Table tabulate(const Run& run) {
  const Plan& plan = run.plan;
  Table table;
  table.title = real_path(run.folder).filename().string();
  table.created = plan.created;
  table.build_cpu = plan.build_cpu;
  table.archs = plan.archs;
  table.machines = run.machines;
  table.variants = plan.variants;
  table.baseline = plan.variants[baseline_index(plan)].name;
  table.threshold = plan.settings.threshold;
  table.notes = plan.notes;

  const size_t benchmarks = run.builds.empty() ? 0 : plan.benchmarks.size();
  if (run.cut_short) table.warnings.emplace_back("The build was cut short; the same command continues it.");
  add_compile_rows(run, table.rows);

  std::vector<std::vector<KernelGroup>> groups;
  for (size_t b = 0; b < benchmarks; ++b) {
    groups.push_back(pair_kernels(run, b));
    if (!plan.benchmarks[b].part_of.empty()) continue;
    add_code_rows(run, b, groups.back(), table.rows);
    describe_commits(run, b, table);
  }

  const std::vector<Trials> trials = trials_by_benchmark(run);
  const size_t runnable = benchmarks == 0 ? 0 : count_runnable(run);
  for (size_t b = 0; b < benchmarks; ++b) {
    if (!trials[b].empty()) {
      add_runtime_rows(run, b, runnable, trials[b], groups[b], table.rows);
      if (is_unchecked(trials[b])) table.unchecked.push_back(plan.benchmarks[b].name);
    } else if (is_unchanged(run, b)) {
      add_unchanged_rows(run, b, table.rows);
    } else if (wants_measuring(run, b)) {
      table.unmeasured.push_back(plan.benchmarks[b].name);
    }
  }
  std::ranges::sort(table.unchecked);
  note_unmeasured(table.unmeasured, runnable, run, table);
  note_unrunnable(run, table);
  describe_sources(run, table);
  warn_of_differences(run, table);
  describe_builds(run, table);
  describe_trials(run, table);
  describe_outputs(run, table);
  describe_shards(run, table);
  table.gates = apply_rules(parse_rules(plan.settings.rules()), table);
  for (Gate& gate : table.gates) {
    if (run.cut_short && gate.outcome == GateOutcome::passed)
      gate = {.rule = gate.rule, .outcome = GateOutcome::unchecked, .cut_short = true};
  }
  return table;
}

Exit exit_status(const Table& table) {
  const auto bad = [](const Row& row) {
    return row.verdict == Verdict::failed || row.verdict == Verdict::wrong;
  };
  const auto passed = [](const Gate& gate) { return gate.outcome == GateOutcome::passed; };
  const bool fine = std::none_of(table.rows.begin(), table.rows.end(), bad) &&
                    std::all_of(table.gates.begin(), table.gates.end(), passed);
  return fine ? Exit::fine : Exit::regression;
}

}  // namespace cubench
