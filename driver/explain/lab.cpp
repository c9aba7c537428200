#include "explain/lab.hpp"

#include "base/error.hpp"
#include "config/targets.hpp"
#include "inspect/kernel_name.hpp"
#include "pipeline/evaluation.hpp"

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
  Config config{.archs = {subject.group.arch},
                .variants = variants,
                .benchmarks = {benchmark},
                .settings = subject.run.plan.settings,
                .compile_rounds = 1};
  config.settings.baseline.clear();
  config.settings.fail_on.clear();
  config.settings.file_rules.clear();
  config.settings.filters = whole ? subject.cases : Strings{};
  return make_plan(config);
}

Experiment::Experiment(const Subject& subject, const std::vector<VariantSpec>& variants)
    : subject_(subject),
      run_(evaluate(plan_again(subject, variants, subject.is_separable()), folder(),
                    {.building = {.jobs = usual_jobs(), .rounds = 1, .link = subject.is_separable()},
                     .measures = false})
               .built) {}

const Kernel* find_kernel(const Subject& subject, const Run& run, size_t variant) {
  const Strings names{readable_name(subject.before().name), readable_name(subject.after().name)};
  for (const Compile& compile : run.build(0, variant).compiles) {
    for (const Kernel& kernel : compile.kernels) {
      if (compile.source == subject.group.source && has(names, readable_name(kernel.name))) return &kernel;
    }
  }
  return nullptr;
}

}  // namespace cubench
