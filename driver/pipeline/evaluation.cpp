#include "pipeline/evaluation.hpp"

#include "analyze/rounds.hpp"
#include "analyze/tabulate.hpp"
#include "base/hash.hpp"
#include "inspect/elf.hpp"
#include "inspect/kernel_name.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

// Equal for two variants that would run the same code in the same surroundings.
std::string identity_of_programs(const Run& run, size_t variant) {
  Hasher hasher;
  for (const auto& [name, value] : run.plan.variants[variant].spec.env) hasher.add(name, value);
  for (size_t benchmark = 0; benchmark < run.plan.benchmarks.size(); ++benchmark) {
    const Build& build = run.build(benchmark, variant);
    hasher.add("error", build.error);
    for (const Library& library : build.libraries) hasher.add(library.name, library.hash);
    for (const Compile& compile : build.compiles) {
      for (const Kernel& kernel : compile.kernels)
        hasher.add(readable_name(kernel.name), kernel.code_identity());
    }
    // A project has more than its one program, and link-time optimisation leaves no kernels to tell by.
    const bool has_kernels =
        std::ranges::any_of(build.compiles, [](const Compile& compile) { return !compile.kernels.empty(); });
    const bool is_known_by_parts = has_kernels && !build.program.empty() && build.companions.empty();
    hasher.add("host", is_known_by_parts ? hash_of_host_code(run.folder / build.folder / build.program)
                                         : build.work_hash);
  }
  return hasher.digest();
}

std::vector<std::optional<size_t>> choose_measured(const Run& run, const EvaluationOptions& options) {
  const size_t baseline = baseline_index(run.plan);
  std::map<std::string, size_t> first_with;
  if (options.merges_equal_code) first_with[identity_of_programs(run, baseline)] = baseline;
  std::vector<std::optional<size_t>> measured_as(run.plan.variants.size());
  for (size_t variant = 0; variant < measured_as.size(); ++variant) {
    if (variant != baseline && options.is_worth_measuring && !options.is_worth_measuring(run, variant))
      continue;
    measured_as[variant] =
        options.merges_equal_code
            ? first_with.try_emplace(identity_of_programs(run, variant), variant).first->second
            : variant;
  }
  return measured_as;
}

// Also removes the programs of the others.
Run with_only_measured(const Run& run, const std::vector<std::optional<size_t>>& measured_as) {
  const size_t variants = run.plan.variants.size();
  Run fewer = run;
  fewer.plan.variants.clear();
  fewer.builds.clear();
  for (size_t variant = 0; variant < variants; ++variant) {
    if (measured_as[variant] == variant) fewer.plan.variants.push_back(run.plan.variants[variant]);
  }
  for (size_t i = 0; i < run.builds.size(); ++i) {
    if (measured_as[i % variants] == i % variants) {
      fewer.builds.push_back(run.builds[i]);
    } else {
      fs::remove_all(run.folder / build_folder_name(i / variants, i % variants));
    }
  }
  return fewer;
}

}  // namespace

Evaluation evaluate(const Planned& planned, const Path& folder, const EvaluationOptions& options) {
  Evaluation evaluation;
  evaluation.built = build_benchmarks(planned, folder, options.building);
  evaluation.measured_as = choose_measured(evaluation.built, options);
  evaluation.measured = with_only_measured(evaluation.built, evaluation.measured_as);
  if (options.measures && evaluation.measured.plan.variants.size() > 1) {
    seal_run(evaluation.measured);
    const Clock::time_point start = Clock::now();
    evaluation.shortfall = measure_run(evaluation.measured, {});
    evaluation.measuring_time = since(start);
    evaluation.measured = load_run(folder);
  }
  evaluation.table = tabulate(evaluation.measured);
  return evaluation;
}

}  // namespace cubench
