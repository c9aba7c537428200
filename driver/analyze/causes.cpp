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
  // The arguments of a call, as of printf or of a launch from the device, are in local memory too.
  if (count(larger.ptx, "call") > 0) return Kind::stack;
  return more(kLocalLoops) ? Kind::stack_for_rolled_loop : Kind::stack_for_variable;
}

// Whether both were searched for the features that older runs lack.
bool are_searched_further(const Kernel& one, const Kernel& other) {
  return count(one.ptx, kSearchedFurther) > 0 && count(other.ptx, kSearchedFurther) > 0;
}

// For a feature that only one of them has.
void add_if_gained_or_lost(Kind kind, std::string_view feature, const Kernel& before, const Kernel& after,
                           Causes& causes) {
  const bool had = count(before.ptx, feature) > 0;
  const bool has_it = count(after.ptx, feature) > 0;
  if (had != has_it) causes.push_back(between(kind, had ? 1 : 0, has_it ? 1 : 0));
}

// These can make a kernel several times slower.
void add_grave_causes(const Kernel& before, const Kernel& after, Causes& causes) {
  for (const auto& [feature, kind] : {std::pair{kSerializedWgmma, Kind::serialized_wgmma},
                                      {kIgnoredSetmaxnreg, Kind::ignored_setmaxnreg},
                                      {kTensorWork, Kind::tensor_cores},
                                      {kEmulatedSimd, Kind::emulated_simd},
                                      {kAtomicLoops, Kind::atomic_loop},
                                      {kSystemAtomics, Kind::system_atomics},
                                      {kOrderedAtomics, Kind::ordered_atomics},
                                      {kFences, Kind::fence},
                                      {kAsynchronousCopies, Kind::asynchronous_copies}}) {
    add_if_gained_or_lost(kind, feature, before, after, causes);
  }
  // A table that left global memory; constant memory that both read is no news.
  const int more_constant = count(after.ptx, kConstantTable) - count(before.ptx, kConstantTable);
  if (more_constant * (count(after.ptx, "ld.global.*") - count(before.ptx, "ld.global.*")) < 0)
    add_if_gained_or_lost(Kind::constant_table, kConstantTable, before, after, causes);
}

void add_lesser_causes(const Kernel& before, const Kernel& after, Causes& causes) {
  const auto change_in = [&](std::string_view feature) {
    return count(after.ptx, feature) - count(before.ptx, feature);
  };
  // ptxas may unroll what the front end did not, and then the machine code is no shorter.
  const int was = count(before.ptx, kLoopBytes);
  const int now = count(after.ptx, kLoopBytes);
  const auto is_unrolled = [](int bytes, int other_bytes, const Kernel& kernel, const Kernel& other) {
    constexpr double kLonger = 1.2;
    return other_bytes > 0 && bytes >= 2 * other_bytes && kernel.instructions > kLonger * other.instructions;
  };
  if (is_unrolled(was, now, before, after) || is_unrolled(now, was, after, before))
    causes.push_back(between(Kind::loads_in_flight, was, now));
  // Unrolling multiplies every count, so these are compared only where the accesses to memory are as many.
  if (change_in(kDoubleDivisions) != 0 && change_in("ld.global.*") == 0 && change_in("st.global.*") == 0)
    causes.push_back(between(Kind::double_divisions, count(before.ptx, kDoubleDivisions),
                             count(after.ptx, kDoubleDivisions)));
  add_if_gained_or_lost(Kind::wide_division, kWideDivisions, before, after, causes);
  if (std::ranges::count(causes, Kind::constant_table, &Cause::kind) == 0)
    add_if_gained_or_lost(Kind::read_only_loads, kReadOnlyLoads, before, after, causes);
}

bool has_quicker_exponentials(const Kernel& kernel, const Kernel& other) {
  const auto only = [](const Kernel& with, const Kernel& without, std::string_view feature) {
    return count(with.ptx, feature) > 0 && count(without.ptx, feature) == 0;
  };
  return only(kernel, other, kQuickLogarithms) ||
         (only(other, kernel, kExactExponentials) && count(kernel.ptx, kQuickExponentials) > 0);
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
    // Where a table has moved, the loads that are left are others.
    const bool are_same_loads =
        kind != Kind::load_width || std::ranges::count(causes, Kind::constant_table, &Cause::kind) == 0;
    if (are_same_loads && !was.empty() && !now.empty() && was.rbegin()->first != now.rbegin()->first)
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
  if (are_searched_further(before, after))
    add(Kind::approximate_exponentials, has_quicker_exponentials(after, before),
        has_quicker_exponentials(before, after));
  add(Kind::fused_multiply_add, gained("fma") && lost("unfusable"), lost("fma") && gained("unfusable"));
  for (const auto& [feature, kind] : {std::pair{"trigonometry.approximate", Kind::approximate_trigonometry},
                                      {"ftz", Kind::flushed_denormals},
                                      {"f64", Kind::double_precision},
                                      {"call", Kind::call}}) {
    add(kind, gained(feature), lost(feature));
  }
}

void add_occupancy_cause(const Kernel& before, const Kernel& after, Causes& causes) {
  const std::optional<double> was = occupancy(before);
  const std::optional<double> now = occupancy(after);
  if (was && now && is_notable_occupancy(*was, *now)) causes.push_back(between(Kind::occupancy, *was, *now));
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

// Whether more of it makes a kernel slower or faster; nothing where it can do either.
std::optional<Verdict> effect_of_more(Kind kind) {
  switch (kind) {
    case Kind::load_width:
    case Kind::store_width:
    case Kind::occupancy:
    case Kind::loads_in_flight:
    case Kind::approximate_sqrt:
    case Kind::approximate_division:
    case Kind::approximate_trigonometry:
    case Kind::approximate_exponentials:
    case Kind::fused_multiply_add:
    case Kind::read_only_loads:
    case Kind::tensor_cores:
    case Kind::asynchronous_copies:
      return Verdict::faster;
    case Kind::flushed_denormals:  // it changes results; the hardware takes denormals at full speed
      return Verdict::same;
    case Kind::constant_table:  // faster where the lanes read one entry, and slower where they differ
    case Kind::constant_data:
    case Kind::launch_attributes:
    case Kind::shared_size:
      return std::nullopt;
    default:
      return Verdict::slower;
  }
}

bool points_toward(const Cause& cause, Verdict time) {
  const std::optional<Verdict> effect = effect_of_more(cause.kind);
  return !effect || (*effect != Verdict::same && (*effect == time) == (cause.after > cause.before));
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

Outlook outlook_of(const Cause& cause) {
  const bool is_slower = points_toward(cause, Verdict::slower);
  if (is_slower == points_toward(cause, Verdict::faster)) return Outlook::unknown;
  return is_slower ? Outlook::worse : Outlook::better;
}

Outlook outlook_of(const CodeChange& change) {
  Outlook all = Outlook::unknown;
  for (const Cause& cause : change.causes) {
    const Outlook one = outlook_of(cause);
    if (one != Outlook::unknown) all = all == Outlook::unknown || all == one ? one : Outlook::mixed;
  }
  return all;
}

Outlook outlook_of(const Row& row) {
  const CodeChange* change = row.metric == "code" ? row.reason<CodeChange>() : nullptr;
  return change != nullptr ? outlook_of(*change) : Outlook::unknown;
}

bool is_notable_occupancy(double before, double after) {
  const auto [less, more] = std::minmax(before, after);
  return less != more && (less < 0.5 || more >= 1.5 * less);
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

Kernel fingerprint_of(const Kernel& kernel) {
  Kernel fingerprint;
  for (const auto& [name, hash] : kCodeHashes) fingerprint.*hash = kernel.*hash;
  fingerprint.shared = kernel.shared;
  fingerprint.block_size = kernel.block_size;
  return fingerprint;
}

int code_distance(Verdict verdict) {
  return verdict == Verdict::identical ? 0 : verdict == Verdict::rescheduled ? 1 : 2;
}

CodeChange code_change(const Kernel& baseline, const Kernel& kernel) {
  CodeChange change{compare_code(baseline, kernel)};
  change.only_in_callees =
      baseline.bytes_hash == kernel.bytes_hash && baseline.callees_hash != kernel.callees_hash;
  if (compare_instructions(baseline, kernel) == Verdict::different) {
    const bool knows_more = are_searched_further(baseline, kernel);
    if (knows_more) add_grave_causes(baseline, kernel, change.causes);
    add_memory_causes(baseline, kernel, change.causes);
    add_arithmetic_causes(baseline, kernel, change.causes);
    if (knows_more) add_lesser_causes(baseline, kernel, change.causes);
  } else {
    change.causes = differences_beside_instructions(baseline, kernel);
  }
  add_occupancy_cause(baseline, kernel, change.causes);
  return change;
}

CodeChange change_behind(Verdict time, const Kernel& baseline, const Kernel& kernel) {
  CodeChange change = code_change(baseline, kernel);
  std::erase_if(change.causes, [&](const Cause& cause) { return !points_toward(cause, time); });
  constexpr double kNotable = 1.15;
  const Cause length = between(Kind::instructions, baseline.instructions, kernel.instructions);
  const auto [shorter, longer] = std::minmax(length.before, length.after);
  if (change.causes.empty() && longer > kNotable * shorter && points_toward(length, time))
    change.causes = {length};
  return change;
}

}  // namespace cubench
