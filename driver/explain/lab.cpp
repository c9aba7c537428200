#include "explain/lab.hpp"

#include "base/error.hpp"
#include "compile/revision.hpp"
#include "compile/sources.hpp"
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
    benchmark.source_patterns.clear();
  }
  benchmark.part_of.clear();
  if (benchmark.revisions.empty()) find_files(benchmark, source_folder(benchmark));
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

CompileRequest request_alone(const Benchmark& planned, const Toolchain& toolchain, const Compile& compile) {
  Benchmark alone = at_revision(planned, toolchain.spec);
  CompileRequest request;
  if (alone.is_project()) {
    alone.folder = real_path(fs::absolute(alone.project_folder(), source_folder(alone))).string();
    alone.flags = {"-x", "cu"};
    for (const std::string& word : compile.flags) alone.flags.push_back(without_tilde(word).string());
    const std::string source = without_tilde(compile.source.substr(0, compile.source.find(" → "))).string();
    request = request_for(toolchain, alone, source);
    request.flags = project_flags(toolchain, parse_flags(alone.flags, Origin::benchmark, alone.folder));
  } else {
    const std::vector<ListedSource> sources = listed_sources(toolchain, alone);
    const auto listed = std::ranges::find(sources, compile.source, &ListedSource::name);
    if (listed == sources.end()) bad_input("{} is no longer a source of {}", compile.source, planned.name);
    request = listed->request;
  }
  request.with_dialect = compile.used_dialect;
  return request;
}

}  // namespace cubench
