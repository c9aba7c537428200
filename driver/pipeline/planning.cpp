#include "pipeline/planning.hpp"

#include "analyze/gates.hpp"
#include "analyze/rounds.hpp"
#include "base/error.hpp"
#include "base/progress.hpp"
#include "compile/database.hpp"
#include "compile/revision.hpp"
#include "compile/sources.hpp"
#include "config/targets.hpp"
#include "measure/machine.hpp"
#include "project/build_system.hpp"
#include "project/checkout.hpp"
#include "project/fetch.hpp"
#include "toolchain/environment.hpp"
#include "toolchain/resolve.hpp"
#include "toolchain/variant.hpp"

namespace cubench {
namespace {

Strings default_archs() {
  Strings archs;
  for (const Gpu& gpu : gpu_host().gpus) append_new(archs, gpu.arch);
  if (archs.empty()) say("No GPU here, so building for sm_90; --arch chooses another.");
  return archs.empty() ? Strings{"sm_90"} : archs;
}

// A built-in benchmark's cases are known before it is built, so a mistyped filter need not cost a build.
void check_filters(Plan& plan) {
  if (plan.settings.filters.empty()) return;
  Run listed{{}, plan, {}, {}, {}};
  listed.plan.variants.resize(1);
  for (const Benchmark& benchmark : plan.benchmarks) {
    Build& build = listed.builds.emplace_back();
    for (const std::string& line : listed_cases(benchmark)) build.cases.push_back(split(line, '\t').at(0));
  }
  std::vector<Benchmark> wanted;
  for (size_t b = 0; b < plan.benchmarks.size(); ++b) {
    if (!plan.benchmarks[b].built_in || !selected_cases(listed, b).empty())
      wanted.push_back(plan.benchmarks[b]);
  }
  if (const Strings idle =
          std::ranges::all_of(plan.benchmarks, &Benchmark::built_in) ? idle_filters(listed) : Strings{};
      !idle.empty())
    bad_input("--filter {} matches no case; `cubench list --full` shows them", join(idle, " "));
  if (wanted.empty()) bad_input("--filter leaves out every case");
  plan.benchmarks = std::move(wanted);
}

// Says what each project that was named by its folder is built from, and what was passed over.
void note_build_files(Plan& plan) {
  std::map<std::string, Strings> projects;
  for (const Benchmark& benchmark : plan.benchmarks) {
    if (benchmark.build_file.empty()) continue;
    Strings others = build_files_in(source_folder(benchmark));
    std::erase(others, benchmark.build_file);
    projects[formatted("{} by {}{}", benchmark.build_file, build_tool(benchmark),
                       others.empty() ? ""
                                      : formatted(", not from {} (--build gives another command)",
                                                  join(others, " or ")))]
        .push_back(benchmark.name);
  }
  for (const auto& [how, names] : projects)
    plan.notes.push_back(formatted("{}: built from {}.", shortened(join(names, ", "), 200), how));
}

}  // namespace

Planned make_plan(Config config) {
  constexpr size_t kMostBuilds = 100'000;
  if (config.benchmarks.size() * config.variants.size() > kMostBuilds) {
    bad_input("{} benchmarks under {} variants is past the limit of {} builds; split the run",
              config.benchmarks.size(), config.variants.size(), kMostBuilds);
  }
  parse_rules(config.settings.rules());
  Planned planned;
  Plan& plan = planned.plan;
  plan.format = kRunFormat;
  plan.cubench_version = CUBENCH_VERSION;
  plan.created = timestamp();
  plan.build_cpu = cpu_model();
  plan.settings = config.settings;
  plan.archs = config.archs.empty() ? default_archs() : config.archs;
  planned.inventory = discover();
  planned.toolchains = resolve_variants(config.variants, plan.archs, planned.inventory);
  for (const Toolchain& toolchain : planned.toolchains) plan.variants.push_back(describe_variant(toolchain));
  baseline_index(plan);

  plan.benchmarks = std::move(config.benchmarks);
  check_filters(plan);
  for (Benchmark& benchmark : plan.benchmarks) {
    pin_revisions(benchmark, plan.variants);
    if (const std::string note = benchmark.git.empty() ? "" : fetch_source(benchmark); !note.empty())
      say(plan.notes.emplace_back(note));
    parse_flags(benchmark.flags, Origin::benchmark, source_folder(benchmark));
    if (!benchmark.compile_commands.empty()) read_database(benchmark);
  }
  note_build_files(plan);
  Strings ignored = ignored_variables();
  std::erase_if(ignored, [&](const std::string& name) {
    return std::ranges::all_of(plan.variants,
                               [&](const Variant& variant) { return has(variant.spec.pass_env, name); });
  });
  if (!ignored.empty()) {
    plan.notes.push_back(formatted(
        "The builds did not see {} of the environment; a variant's `pass_env` passes a variable on.",
        join(ignored, ", ")));
    say(plan.notes.back());
  }
  return planned;
}

std::string describe_plan(const Planned& planned) {
  std::string text;
  for (const Benchmark& as_planned : planned.plan.benchmarks) {
    for (const Toolchain& given : planned.toolchains) {
      const Benchmark benchmark = at_revision(as_planned, given.spec);
      const Toolchain toolchain = at_revision(given, planned.plan.benchmarks);
      text += formatted("# {} under {}, in {}\n", benchmark.name, toolchain.spec.name,
                        source_folder(benchmark).string());
      if (!toolchain.probe.error.empty()) text += "# " + toolchain.probe.error + "\n";
      if (benchmark.is_project()) {
        text += formatted("# {} in a copy of {}, with nvcc standing for {}\n", build_tool(benchmark),
                          benchmark.project_folder(), toolchain.compiler.path);
      }
      for (auto& [name, request] : listed_sources(toolchain, benchmark)) {
        request.object = Path(request.source).stem().string() + ".o";
        text += quote_words(family_of(toolchain).compile(toolchain, request)) + "\n";
      }
    }
  }
  return text;
}

}  // namespace cubench
