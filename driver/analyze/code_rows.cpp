#include "analyze/causes.hpp"
#include "analyze/comparison.hpp"
#include "analyze/rows.hpp"
#include "inspect/kernel_name.hpp"
#include "inspect/occupancy.hpp"

namespace cubench {
namespace {

struct Metric {
  const char* name;
  const char* unit;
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

constexpr std::array<Metric, 7> kMetrics{{{"registers", "", linked_field<&Kernel::registers>},
                                          {"stack", "B", linked_field<&Kernel::stack>},
                                          {"spill_stores", "B", field<&Kernel::spill_stores>},
                                          {"spill_loads", "B", field<&Kernel::spill_loads>},
                                          {"shared", "B", field<&Kernel::shared>},
                                          {"instructions", "", field<&Kernel::instructions>},
                                          {"occupancy", "", occupancy}}};

void judge_code(Row& row, const KernelGroup& group, size_t variant, size_t baseline) {
  const Kernel* kernel = group.kernels[variant];
  const Kernel* base = group.kernels[baseline];
  if (kernel == nullptr) {
    row.verdict = Verdict::skipped;
    row.note = "this variant has no such kernel";
  } else if (variant == baseline) {
    row.verdict = Verdict::baseline;
  } else if (base == nullptr) {
    row.note = "the baseline has no such kernel";
  } else if (!are_counted_alike(*base, *kernel)) {
    row.verdict = Verdict::skipped;
    row.note = kCountedOtherwise;
  } else {
    row.verdict = compare_code(*base, *kernel);
    row.note = describe_change(*base, *kernel);
    // A difference in callees alone shows in no diff, so its note is always kept.
    const bool in_callees = base->bytes_hash == kernel->bytes_hash && !base->has_code_of(*kernel);
    Strings brief = in_callees ? Strings{row.note} : likely_causes(*base, *kernel);
    if ((group.loose[variant] || group.loose[baseline]) &&
        readable_name(base->name) != readable_name(kernel->name)) {
      row.note += "; " + brief.emplace_back("loose match: the names differ");
    }
    row.brief = join(brief, "; ");
  }
}

}  // namespace

void add_code_rows(const Run& run, size_t benchmark, const std::vector<KernelGroup>& groups, Rows& rows) {
  const size_t baseline = baseline_index(run.plan);
  for (const KernelGroup& group : groups) {
    const auto add = [&](size_t variant, const char* metric) -> Row& {
      Row& row = rows.emplace_back();
      row.section = Section::code;
      row.benchmark = run.plan.benchmarks[benchmark].name;
      row.item = group.item;
      row.variant = run.plan.variants[variant].name;
      row.metric = metric;
      return row;
    };
    for (size_t variant = 0; variant < group.kernels.size(); ++variant) {
      Row& row = add(variant, "code");
      judge_code(row, group, variant, baseline);
      const auto failed = [&](const Compile& compile) {
        return compile.source == group.source && !compile.error.empty();
      };
      if (std::ranges::any_of(run.build(benchmark, variant).compiles, failed))
        row.note = "its source did not compile";
    }
    for (const Metric& metric : kMetrics) {
      for (size_t variant = 0; variant < group.kernels.size(); ++variant) {
        const Kernel* base = group.kernels[baseline];
        if (group.kernels[variant] == nullptr ||
            (base != nullptr && !are_counted_alike(*base, *group.kernels[variant])))
          continue;
        Row& row = add(variant, metric.name);
        row.unit = metric.unit;
        row.value = metric.read(*group.kernels[variant]);
        if (variant == baseline) {
          row.verdict = Verdict::baseline;
        } else if (base != nullptr) {
          compare_exactly(row, metric.read(*base));
        }
      }
    }
  }
}

}  // namespace cubench
