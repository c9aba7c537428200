#include "cli/building.hpp"

#include "config/targets.hpp"
#include "toolchain/family.hpp"

namespace cubench {

void add_target_options(Options& options, BuildingOptions& given) {
  options.texts("TARGET", "", given.targets,
                "A built-in benchmark, a .cu file, a Make or CMake folder or a TOML file (default: "
                "./cubench.toml, else the built-in suite)");
  options.texts("-t,--toolchain", "VARIANT", given.variants,
                "'[LABEL=]TOOLCHAIN [FLAG...]'; the first is the baseline");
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
                 "Times to repeat each compile (default 3; more if it is quick)");
  options.flag("--no-cache", given.no_cache, "Compile everything again");
  options.flag("--dry-run", given.dry_run, "Print the compile commands and stop");
}

Config requested_config(const BuildingOptions& given, const SettingOptions& settings) {
  Config config = resolve_targets(given.targets);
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
