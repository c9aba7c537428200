#include "explain/lab.hpp"

#include "base/error.hpp"
#include "compile/revision.hpp"
#include "compile/sources.hpp"
#include "config/targets.hpp"
#include "inspect/kernel_name.hpp"
#include "pipeline/evaluation.hpp"

namespace cubench {

Focus focus_of(const Subject& subject) {
  return {subject.run, subject.benchmark, subject.group.source, {subject.group.arch}, subject.cases};
}

VariantSpec with_flags(const Run& run, size_t variant, const Strings& flags) {
  VariantSpec spec = run.plan.variants[variant].spec;
  append(spec.flags, flags);
  if (!flags.empty()) spec.name += " " + join(flags, " ");
  return spec;
}

Planned plan_again(const Focus& focus, const std::vector<VariantSpec>& variants, bool whole) {
  Benchmark benchmark = focus.run.plan.benchmarks[focus.benchmark];
  benchmark.git.clear();  // its checkout is the folder
  benchmark.part_of.clear();
  if (!whole && !benchmark.is_project()) {
    benchmark.sources = {focus.source};
    benchmark.optional_sources.clear();
    benchmark.source_patterns.clear();
  }
  if (benchmark.revisions.empty()) find_files(benchmark, source_folder(benchmark));
  Config config{.archs = focus.archs,
                .variants = variants,
                .benchmarks = {benchmark},
                .settings = focus.run.plan.settings,
                .compile_rounds = 1};
  config.settings.baseline.clear();
  config.settings.fail_on.clear();
  config.settings.file_rules.clear();
  config.settings.filters = whole ? focus.cases : Strings{};
  return make_plan(config);
}

Experiment::Experiment(const Subject& subject, const std::vector<VariantSpec>& variants)
    : subject_(subject),
      run_(evaluate(plan_again(focus_of(subject), variants, subject.is_separable()), folder(),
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

bool is_installed(const Path& file, const Toolchain& toolchain, const Path& sources) {
  const Strings roots{
      "/usr/include",         "/usr/lib",
      toolchain.toolkit.root, toolchain.host.gcc_folder,
      toolchain.host.sysroot, Path(toolchain.compiler.path).parent_path().parent_path().string() + "/lib"};
  return !is_within(file, sources) && std::any_of(roots.begin(), roots.end(), [&](const std::string& root) {
    return !root.empty() && is_within(file, root);
  });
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
  std::erase_if(request.flags, [&](const Flag& flag) {
    return has(compile.ignored_flags, flag.rule != nullptr ? flag.value : flag.name);
  });
  return request;
}

}  // namespace cubench
