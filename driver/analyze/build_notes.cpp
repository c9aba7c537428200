#include "analyze/build_notes.hpp"

#include "base/format.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

std::string path_in_run(const Run& run, const std::string& file) {
  return with_tilde(run.folder / file);
}

void list_errors(const Run& run, Table& table) {
  std::map<std::pair<std::string, std::string>, size_t> positions;
  for (const Build& build : run.builds) {
    for (const Compile& compile : build.compiles) {
      for (const Diagnostic& diagnostic : compile.diagnostics) {
        const auto [position, is_new] =
            positions.try_emplace({build.variant, diagnostic.message}, table.errors.size());
        if (is_new) {
          table.errors.push_back({build.variant, diagnostic, build.benchmark,
                                  build.log.empty() ? "" : path_in_run(run, build.log)});
        } else {
          table.errors[position->second].diagnostic.count += diagnostic.count;
        }
        ++table.errors[position->second].sources;
      }
    }
  }
  std::ranges::stable_sort(table.errors, std::greater(), &BuildError::sources);
}

void note_dialect(const Run& run, Table& table) {
  const bool has_several = std::ranges::count(run.plan.benchmarks, "", &Benchmark::part_of) > 1;
  std::map<std::string, Strings> sources;
  for (const Build& build : run.builds) {
    for (const Compile& compile : build.compiles) {
      const std::string prefix = has_several ? build.benchmark + ": " : "";
      if (compile.used_dialect) sources[build.variant].push_back(prefix + compile.source);
    }
  }
  for (const auto& [variant, names] : sources) {
    table.warnings.push_back(
        formatted("{} compiled {} only with cubench's header for nvcc's dialect ({}). To do so yourself, add "
                  "-include {}",
                  variant, counted(names.size(), "source"), shortened(join(names, ", "), 200),
                  quote_words({path_in_run(run, kDialectFile)})));
  }
}

void note_kernel_changes(const Run& run, Table& table) {
  const auto has_revision = [](const Variant& variant) { return !variant.spec.rev.empty(); };
  if (std::ranges::none_of(run.plan.variants, has_revision)) return;
  std::map<std::string, Strings> changes;
  const Row* baseline = nullptr;
  for (const Row& row : table.rows) {
    if (row.metric == "code" && row.variant == table.baseline) baseline = &row;
    if (row.metric != "code" || row.variant == table.baseline) continue;
    const bool baseline_has_it =
        baseline == nullptr || !baseline->is_of_item(row) || baseline->verdict == Verdict::baseline;
    if (row.has(Remark::kernel_added)) changes[row.variant + " adds"].push_back(row.item);
    if (row.has(Remark::kernel_removed) && baseline_has_it)
      changes[row.variant + " removes"].push_back(row.item);
  }
  for (const auto& [who, kernels] : changes)
    table.kernel_changes.push_back(
        formatted("{} {}: {}", who, counted(kernels.size(), "kernel"), shortened(join(kernels, "; "), 600)));
}

}  // namespace

void describe_builds(const Run& run, Table& table) {
  list_errors(run, table);
  note_dialect(run, table);
  note_kernel_changes(run, table);
}

}  // namespace cubench
