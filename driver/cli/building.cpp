#include "cli/building.hpp"

#include "config/targets.hpp"
#include "toolchain/family.hpp"

namespace cubench {

namespace {

// Options that describe a project mean this folder's, where no target is named. Where the revisions are
// folders and no project is in sight, the last of them is the project.
Strings targets_of(const BuildingOptions& given) {
  const bool describes_project =
      !given.revisions.empty() || !(given.build + given.build_args + given.run).empty();
  Strings targets = given.targets.empty() && describes_project ? Strings{"."} : given.targets;
  const auto is_project = [](const Path& folder) {
    return is_file(folder / "cubench.toml") || project_in(folder);
  };
  if (targets.size() != 1 || given.revisions.empty() || !is_folder(targets[0]) || is_project(targets[0]))
    return targets;
  for (const Path& folder : {Path(given.revisions.back()), Path(targets[0]) / given.revisions.back()}) {
    if (is_folder(folder) && is_project(folder)) return {real_path(folder).string()};
  }
  return targets;
}

void override_benchmark(const BuildingOptions& given, Benchmark& benchmark) {
  for (const auto& [option, value] :
       {std::pair{"--build", given.build}, {"--build-args", given.build_args}, {"--run", given.run}}) {
    if (!value.empty() && !benchmark.is_project())
      bad_input("{} is for a project's folder, and {} is not one", option, benchmark.name);
  }
  if (!given.sources.empty() && benchmark.compile_commands.empty())
    bad_input("--sources chooses among the sources of a compile_commands.json, and {} is not one",
              benchmark.name);
  if (!given.build.empty()) {
    benchmark.build_in = benchmark.project_folder();
    benchmark.build = given.build;
    benchmark.make = benchmark.cmake = benchmark.meson = benchmark.ninja = "";
    benchmark.build_args.clear();
  }
  if (!given.build_args.empty()) benchmark.build_args = split_words(given.build_args);
  if (!given.run.empty()) benchmark.run = split_words(given.run);
  if (!given.args.empty()) benchmark.args = split_words(given.args);
  if (!given.sources.empty()) benchmark.sources = given.sources;
}

// Each variant at each revision. One revision alone is set against the working tree.
std::vector<VariantSpec> at_revisions(std::vector<VariantSpec> variants, Strings revisions) {
  if (revisions.size() == 1 && revisions[0] != kWorkingTree) revisions.emplace_back(kWorkingTree);
  if (variants.empty()) variants = {parse_variant(kUsualToolchain)};
  std::vector<VariantSpec> all;
  for (const VariantSpec& variant : variants) {
    for (const std::string& rev : revisions) {
      if (trim(rev).empty()) bad_input("--rev needs a revision, such as main, or . for the working tree");
      VariantSpec& spec = all.emplace_back(variant);
      spec.rev = trim(rev);
      if (!spec.name.empty()) spec.name += "@" + revision_name(spec.rev);
    }
  }
  return all;
}

}  // namespace

void add_target_options(Options& options, BuildingOptions& given) {
  options.texts("TARGET", "", given.targets,
                "A built-in benchmark, a .cu file, a project's folder, a compile_commands.json or a TOML "
                "file (default: "
                "./cubench.toml, else the built-in suite)");
  options.texts("-t,--toolchain", "VARIANT", given.variants,
                "'[LABEL=]TOOLCHAIN [FLAG...]'; the first is the baseline");
  options.texts("--rev", "REVISION", given.revisions,
                "A git revision, another checkout's folder, or . for the working tree; each is a variant");
  options.text("--build", "COMMAND", given.build, "The shell command that builds the project");
  options.text("--build-args", "WORDS", given.build_args,
               "Targets and options for the project's build system");
  options.text("--run", "COMMAND", given.run,
               "What to run in the project (default: each program that it builds)");
  options.text("--args", "WORDS", given.args, "The program's arguments");
  options.texts("--sources", "GLOB", given.sources, "Only these sources of a compile_commands.json");
  options.texts("--arch", "ARCH", given.archs,
                "Such as sm_90, or sm_80,sm_90 (default: this host's GPU, else sm_90)");
  options.number("-j,--jobs", given.jobs, 1, 4096,
                 "Compiles at once (default: as the cores and the memory allow)");
  options.flag("--raw-defaults", given.raw_defaults,
               "Give each compiler its own defaults, not like-for-like ones");
}

void add_building_options(Options& options, BuildingOptions& given) {
  add_target_options(options, given);
  options.text("-o,--output", "DIR", given.folder, "The run folder (default: results/TIME)");
  options.number("--compile-rounds", given.compile_rounds, 1, 1000,
                 "Times to repeat each compile (default: as a verdict needs)");
  options.flag("--no-cache", given.no_cache, "Compile everything again");
  options.flag("--dry-run", given.dry_run, "Print the compile commands and stop");
}

Config requested_config(const BuildingOptions& given, const SettingOptions& settings) {
  Config config = resolve_targets(targets_of(given), given.build);
  for (Benchmark& benchmark : config.benchmarks) override_benchmark(given, benchmark);
  config.settings = overridden(config.settings, settings);
  if (!given.archs.empty()) config.archs = parse_archs(given.archs, "--arch");
  if (given.compile_rounds) config.compile_rounds = static_cast<int>(*given.compile_rounds);
  // -t takes a variant of the config by its name.
  std::vector<VariantSpec> variants;
  for (const std::string& text : given.variants) {
    const auto named = std::find_if(config.variants.begin(), config.variants.end(),
                                    [&](const VariantSpec& spec) { return spec.name == text; });
    variants.push_back(named != config.variants.end() ? *named : parse_variant(text));
  }
  if (!variants.empty()) config.variants = std::move(variants);
  if (!given.revisions.empty()) config.variants = at_revisions(config.variants, given.revisions);
  if (given.raw_defaults && config.variants.empty()) {
    for (const Family* family : compiler_families()) config.variants.push_back(parse_variant(family->name()));
  }
  for (VariantSpec& variant : config.variants)
    variant.raw_defaults = variant.raw_defaults || given.raw_defaults;
  return config;
}

BuildOptions build_options(const BuildingOptions& given, const Config& config) {
  return {.jobs = given.jobs ? static_cast<unsigned>(*given.jobs) : usual_jobs(),
          .rounds = config.compile_rounds,
          .use_cache = !given.no_cache};
}

}  // namespace cubench
