#include "explain/lab.hpp"

#include "base/error.hpp"
#include "config/targets.hpp"
#include "inspect/kernel_name.hpp"

namespace cubench {

VariantSpec with_flags(const Subject& subject, size_t variant, const Strings& flags) {
  VariantSpec spec = subject.run.plan.variants[variant].spec;
  append(spec.flags, flags);
  if (!flags.empty()) spec.name += " " + join(flags, " ");
  return spec;
}

Planned plan_again(const Subject& subject, const std::vector<VariantSpec>& variants, bool whole) {
  Benchmark benchmark = subject.run.plan.benchmarks[subject.benchmark];
  benchmark.git.clear();  // its checkout is the folder
  if (!whole && !benchmark.is_project()) {
    benchmark.sources = {subject.group.source};
    benchmark.optional_sources.clear();
  }
  find_files(benchmark, source_folder(benchmark));
  Config config{{subject.group.arch}, variants, {benchmark}, subject.run.plan.settings, 1};
  config.settings.baseline.clear();
  config.settings.fail_on.clear();
  config.settings.filters = whole ? subject.cases : Strings{};
  return make_plan(config);
}

Experiment::Experiment(const Subject& subject, const std::vector<VariantSpec>& variants)
    : subject_(subject),
      run_(build_benchmarks(plan_again(subject, variants, subject.is_separable()), folder(),
                            {usual_jobs(), 1, true, subject.is_separable()})) {}

const Kernel* Experiment::kernel(size_t variant) const {
  const Strings names{readable_name(subject_.before().name), readable_name(subject_.after().name)};
  for (const Compile& compile : run_.build(0, variant).compiles) {
    for (const Kernel& kernel : compile.kernels) {
      if (compile.source == subject_.group.source && has(names, readable_name(kernel.name))) return &kernel;
    }
  }
  return nullptr;
}

}  // namespace cubench
