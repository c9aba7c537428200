#include "analyze/causes.hpp"

#include "base/format.hpp"
#include "inspect/occupancy.hpp"
#include "inspect/ptx_features.hpp"

namespace cubench {
namespace {

int count(const Mix& mix, std::string_view glob) {
  int total = 0;
  for (const auto& [name, uses] : mix) total += glob_matches(glob, name) ? uses : 0;
  return total;
}

int sass_width(const Strings& parts) {
  static const std::map<std::string, int> widths{{"U8", 8},  {"S8", 8},    {"U16", 16}, {"S16", 16},
                                                 {"64", 64}, {"128", 128}, {"256", 256}};
  for (const std::string& part : parts) {
    if (const auto found = widths.find(part); found != widths.end()) return found->second;
  }
  return 32;
}

using Kind = Cause::Kind;
using Causes = std::vector<Cause>;

Cause between(Kind kind, double before, double after) {
  return {kind, before, after};
}

// Why `larger` has more stack than `smaller`, where their PTX shows it.
Kind stack_kind(const Kernel& smaller, const Kernel& larger) {
  const auto more = [&](std::string_view feature) {
    return count(larger.ptx, feature) > count(smaller.ptx, feature);
  };
  if (more(kParameterCopies)) return Kind::stack_for_struct_copy;
  if (!more("*.local.*")) return Kind::stack;
  return more(kLocalLoops) ? Kind::stack_for_rolled_loop : Kind::stack_for_variable;
}

void add_memory_causes(const Kernel& before, const Kernel& after, Causes& causes) {
  if (before.stack != after.stack && !before.awaits_link() && !after.awaits_link()) {
    const Kind kind = after.stack > before.stack ? stack_kind(before, after) : stack_kind(after, before);
    causes.push_back(between(kind, before.stack, after.stack));
  }
  if (before.spill_stores != after.spill_stores)
    causes.push_back(between(Kind::spills, before.spill_stores, after.spill_stores));
  const bool disassembled = !before.sass.empty() && !after.sass.empty();
  for (const auto& [access, kind] :
       {std::pair{Access::global_load, Kind::load_width}, {Access::global_store, Kind::store_width}}) {
    const std::map<int, int> was = access_widths(before, access, disassembled);
    const std::map<int, int> now = access_widths(after, access, disassembled);
    if (!was.empty() && !now.empty() && was.rbegin()->first != now.rbegin()->first)
      causes.push_back(between(kind, was.rbegin()->first, now.rbegin()->first));
  }
}

void add_arithmetic_causes(const Kernel& before, const Kernel& after, Causes& causes) {
  const auto gained = [&](std::string_view glob) {
    return count(before.ptx, glob) == 0 && count(after.ptx, glob) > 0;
  };
  const auto lost = [&](std::string_view glob) {
    return count(before.ptx, glob) > 0 && count(after.ptx, glob) == 0;
  };
  const auto add = [&](Kind kind, bool is_gained, bool is_lost) {
    if (is_gained || is_lost) causes.push_back(between(kind, is_lost ? 1 : 0, is_gained ? 1 : 0));
  };
  // One compiler may divide where the other takes a reciprocal, so the two count as one operation.
  for (const auto& [operation, kind] :
       {std::pair{"sqrt", Kind::approximate_sqrt}, {"division", Kind::approximate_division}}) {
    const std::string exact = formatted("{}.exact", operation);
    const std::string approximate = formatted("{}.approximate", operation);
    const int more_exact = count(after.ptx, exact) - count(before.ptx, exact);
    add(kind, more_exact < 0 && gained(approximate), more_exact > 0 && lost(approximate));
  }
  add(Kind::fused_multiply_add, gained("fma") && lost("unfusable"), lost("fma") && gained("unfusable"));
  for (const auto& [feature, kind] : {std::pair{"trigonometry.approximate", Kind::approximate_trigonometry},
                                      {"ftz", Kind::flushed_denormals},
                                      {"f64", Kind::double_precision},
                                      {"call", Kind::call}}) {
    add(kind, gained(feature), lost(feature));
  }
}

// Above a half, a small step in occupancy seldom shows in the time.
void add_occupancy_cause(const Kernel& before, const Kernel& after, Causes& causes) {
  const std::optional<double> was = occupancy(before);
  const std::optional<double> now = occupancy(after);
  const auto [less, more] = std::minmax({was.value_or(0), now.value_or(0)});
  if (was && now && less != more && (less < 0.5 || more >= 1.5 * less))
    causes.push_back(between(Kind::occupancy, *was, *now));
}

Verdict compare_instructions(const Kernel& baseline, const Kernel& kernel) {
  if (baseline.callees_hash != kernel.callees_hash) return Verdict::different;
  if (baseline.bytes_hash == kernel.bytes_hash) return Verdict::identical;
  const bool same_instructions = baseline.unscheduled_hash == kernel.unscheduled_hash ||
                                 (!kernel.sass_hash.empty() && baseline.sass_hash == kernel.sass_hash);
  return same_instructions ? Verdict::rescheduled : Verdict::different;
}

// What makes two kernels differ though their instructions do not.
Causes differences_beside_instructions(const Kernel& before, const Kernel& after) {
  const auto differs = [&](std::string Kernel::* hash) {
    return !(before.*hash).empty() && !(after.*hash).empty() && before.*hash != after.*hash;
  };
  Causes causes;
  if (differs(&Kernel::data_hash)) causes.push_back({Kind::constant_data});
  if (before.shared != after.shared)
    causes.push_back(between(Kind::shared_size, before.shared, after.shared));
  if (differs(&Kernel::launch_hash) || before.block_size != after.block_size)
    causes.push_back({Kind::launch_attributes});
  return causes;
}

}  // namespace

std::map<int, int> access_widths(const Kernel& kernel, Access access, bool disassembled) {
  static const std::map<Access, std::pair<std::string_view, std::string_view>> spellings{
      {Access::global_load, {"LDG", "ld.global."}},
      {Access::global_store, {"STG", "st.global."}},
      {Access::local_load, {"LDL", "ld.local."}},
      {Access::local_store, {"STL", "st.local."}}};
  const auto& [in_sass, in_ptx] = spellings.at(access);
  std::map<int, int> widths;
  for (const auto& [name, uses] : disassembled ? kernel.sass : kernel.ptx) {
    const Strings parts = split_fields(name, '.');
    if (disassembled && parts[0] == in_sass) widths[sass_width(parts)] += uses;
    if (!disassembled && name.starts_with(in_ptx)) widths[std::atoi(parts.back().c_str())] += uses;  // NOLINT
  }
  return widths;
}

bool are_counted_alike(const Kernel& one, const Kernel& other) {
  const auto stands_alone = [](const Kernel& kernel) {
    return !kernel.ptx.contains("call") && !kernel.separable && kernel.callees_hash.empty();
  };
  return one.counted_alone == other.counted_alone || (stands_alone(one) && stands_alone(other));
}

Verdict compare_code(const Kernel& baseline, const Kernel& kernel) {
  return differences_beside_instructions(baseline, kernel).empty() ? compare_instructions(baseline, kernel)
                                                                   : Verdict::different;
}

int code_distance(Verdict verdict) {
  return verdict == Verdict::identical ? 0 : verdict == Verdict::rescheduled ? 1 : 2;
}

CodeChange code_change(const Kernel& baseline, const Kernel& kernel) {
  CodeChange change{compare_code(baseline, kernel)};
  change.only_in_callees =
      baseline.bytes_hash == kernel.bytes_hash && baseline.callees_hash != kernel.callees_hash;
  if (compare_instructions(baseline, kernel) == Verdict::different) {
    add_memory_causes(baseline, kernel, change.causes);
    add_arithmetic_causes(baseline, kernel, change.causes);
  } else {
    change.causes = differences_beside_instructions(baseline, kernel);
  }
  add_occupancy_cause(baseline, kernel, change.causes);
  return change;
}

}  // namespace cubench
