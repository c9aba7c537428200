#include "explain/slow_sources.hpp"

#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "compile/revision.hpp"
#include "explain/breakdown.hpp"

namespace cubench {
namespace {

bool is_traceable(const Compile& compile) {
  return compile.error.empty() && !compile.samples.empty() && compile.samples[0].phases.contains("front_end");
}

}  // namespace

std::vector<Focus> find_sources(const Run& run, const std::string& glob) {
  std::vector<Focus> sources;
  const std::string pattern = glob.starts_with("./") ? glob.substr(2) : glob;
  for (size_t benchmark = 0; benchmark < run.plan.benchmarks.size() && !run.builds.empty(); ++benchmark) {
    Strings names;
    for (size_t variant = 0; variant < run.plan.variants.size(); ++variant) {
      for (const Compile& compile : run.build(benchmark, variant).compiles) {
        const std::string file = compile.source.substr(0, compile.source.find(" → "));
        const std::string whole = "/" + run.plan.benchmarks[benchmark].name + "/" + file;
        const bool matches = glob_matches("*/" + pattern, whole) || pattern.ends_with("/" + file);
        if (matches && is_traceable(compile)) append_new(names, compile.source);
      }
    }
    for (const std::string& name : names) sources.push_back({run, benchmark, name, run.plan.archs});
  }
  return sources;
}

const Compile* compile_of(const Focus& focus, size_t variant) {
  const std::vector<Compile>& compiles = focus.run.build(focus.benchmark, variant).compiles;
  const auto found = std::ranges::find(compiles, focus.source, &Compile::source);
  return found != compiles.end() && is_traceable(*found) ? &*found : nullptr;
}

std::vector<Breakdown> break_down_sources(const std::vector<Focus>& sources,
                                          const std::vector<size_t>& variants) {
  std::map<size_t, Planned> plans;                        // by benchmark
  std::vector<std::pair<const Focus*, size_t>> compiles;  // each with a position in `variants`
  for (const Focus& focus : sources) {
    std::vector<VariantSpec> specs;
    for (size_t i = 0; i < variants.size(); ++i) {
      specs.push_back(with_flags(focus.run, variants[i], {}));
      if (compile_of(focus, variants[i]) != nullptr) compiles.emplace_back(&focus, i);
    }
    if (!plans.contains(focus.benchmark)) plans.emplace(focus.benchmark, plan_again(focus, specs, true));
  }
  std::vector<Breakdown> breakdowns(compiles.size());
  Progress progress("tracing", compiles.size());
  parallel_for(compiles.size(), usual_jobs(), [&](size_t i) {
    const auto [focus, position] = compiles[i];
    const Planned& planned = plans.at(focus->benchmark);
    const Benchmark& benchmark = planned.plan.benchmarks[0];
    const Toolchain toolchain = at_revision(planned.toolchains[position], {benchmark});
    const Compile& recorded = *compile_of(*focus, variants[position]);
    Breakdown& breakdown = breakdowns[i] =
        break_down(toolchain, request_alone(benchmark, toolchain, recorded), recorded);
    breakdown.benchmark = benchmark.name;
    breakdown.source = focus->source;
    breakdown.variant = focus->run.plan.variants[variants[position]].name;
    progress.step(focus->source + " under " + breakdown.variant);
  });
  return breakdowns;
}

}  // namespace cubench
