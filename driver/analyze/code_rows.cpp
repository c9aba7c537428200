#include "analyze/causes.hpp"
#include "analyze/comparison.hpp"
#include "analyze/rows.hpp"
#include "inspect/kernel_name.hpp"
#include "inspect/occupancy.hpp"

namespace cubench {
namespace {

// How each metric of the code section is read off a kernel.
struct Figure {
  Metric metric;
  std::optional<double> (*read)(const Kernel&);
};

template <int Kernel::* Field>
std::optional<double> field(const Kernel& kernel) {
  return kernel.*Field;
}

template <int Kernel::* Field>
std::optional<double> linked_field(const Kernel& kernel) {
  return kernel.awaits_link() ? std::nullopt : field<Field>(kernel);
}

constexpr auto kFigures = std::to_array<Figure>({{"registers", linked_field<&Kernel::registers>},
                                                 {"stack", linked_field<&Kernel::stack>},
                                                 {"spill_stores", field<&Kernel::spill_stores>},
                                                 {"spill_loads", field<&Kernel::spill_loads>},
                                                 {"shared", field<&Kernel::shared>},
                                                 {"instructions", field<&Kernel::instructions>},
                                                 {"occupancy", occupancy}});

// A kernel that a build lacks was removed or added only if the build went well.
bool may_lack_kernels(const Build& build, const std::string& source) {
  const auto compile = std::ranges::find(build.compiles, source, &Compile::source);
  return compile != build.compiles.end() ? !compile->error.empty() : !build.error.empty();
}

// One kernel under every variant.
struct KernelRows {
  const Run& run;
  size_t benchmark;
  const KernelGroup& group;
  size_t baseline;
  Rows& rows;

  [[nodiscard]] Row& add(size_t variant, Metric metric) const {
    return rows.emplace_back(
        Row{run.plan.benchmarks[benchmark].name, group.item, run.plan.variants[variant].name, metric});
  }

  [[nodiscard]] Remark why_absent(size_t variant, Remark if_sound) const {
    return may_lack_kernels(run.build(benchmark, variant), group.source) ? Remark::source_failed : if_sound;
  }

  void add_verdict(size_t variant) const {
    Row& row = add(variant, "code");
    const Kernel* kernel = group.kernels[variant];
    const Kernel* base = group.kernels[baseline];
    const auto skip = [&](Remark why) {
      row.verdict = Verdict::skipped;
      row.reasons = {why};
    };
    if (kernel == nullptr) return skip(why_absent(variant, Remark::kernel_removed));
    if (kernel->is_ptx_only()) return skip(Remark::compiled_by_driver);
    if (!kernel->counted_alone) row.fingerprint = std::make_shared<Kernel>(fingerprint_of(*kernel));
    if (variant == baseline) {
      row.verdict = Verdict::baseline;
    } else if (base == nullptr) {
      row.reasons = {Remark::kernel_added};
    } else if (base->is_ptx_only()) {
      row.reasons = {Remark::baseline_compiled_by_driver};
    } else if (!are_counted_alike(*base, *kernel)) {
      return skip(Remark::counted_without_callees);
    } else {
      const CodeChange change = code_change(*base, *kernel);
      row.verdict = change.verdict;
      row.reasons = {change};
      if ((group.loose[variant] || group.loose[baseline]) &&
          readable_name(base->name) != readable_name(kernel->name))
        row.reasons.emplace_back(Remark::loose_match);
    }
    if (kernel->stack_unbounded) row.reasons.emplace_back(Remark::stack_unbounded);
  }

  void add_figure(size_t variant, const Figure& figure) const {
    const Kernel* kernel = group.kernels[variant];
    const Kernel* base = group.kernels[baseline];
    if (kernel == nullptr || kernel->is_ptx_only() || (base != nullptr && !are_counted_alike(*base, *kernel)))
      return;
    Row& row = add(variant, figure.metric);
    row.value = figure.read(*kernel);
    if (figure.metric == "stack" && kernel->stack_unbounded) row.reasons = {Remark::stack_unbounded};
    if (variant == baseline) {
      row.verdict = Verdict::baseline;
    } else if (base != nullptr && !base->is_ptx_only()) {
      compare_exactly(row, figure.read(*base));
    }
  }
};

}  // namespace

void add_code_rows(const Run& run, size_t benchmark, const std::vector<KernelGroup>& groups, Rows& rows) {
  const size_t baseline = baseline_index(run.plan);
  for (const KernelGroup& group : groups) {
    const KernelRows maker{run, benchmark, group, baseline, rows};
    for (size_t variant = 0; variant < group.kernels.size(); ++variant) maker.add_verdict(variant);
    for (const Figure& figure : kFigures) {
      for (size_t variant = 0; variant < group.kernels.size(); ++variant) maker.add_figure(variant, figure);
    }
  }
}

}  // namespace cubench
