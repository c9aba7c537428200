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

// Why `larger` has more stack than `smaller`, where their PTX shows it.
std::string stack_reason(const Kernel& smaller, const Kernel& larger, bool grew) {
  const auto more = [&](std::string_view feature) {
    return count(larger.ptx, feature) > count(smaller.ptx, feature);
  };
  const char* is = grew ? "is" : "is no longer";
  if (more(kParameterCopies)) return formatted(": a struct passed by value {} copied to local memory", is);
  if (more("*.local.*") && more(kLocalLoops)) {
    return grew ? ": a loop is not unrolled, so an array stays in local memory"
                : ": a loop is unrolled, so an array leaves local memory";
  }
  if (more("*.local.*")) return formatted(": a variable {} kept in local memory", is);
  return "";
}

void add_memory_causes(const Kernel& before, const Kernel& after, Strings& causes) {
  if (before.stack != after.stack && !before.awaits_link() && !after.awaits_link()) {
    const bool grew = after.stack > before.stack;
    causes.push_back(formatted("stack {} → {} B{}", before.stack, after.stack,
                               stack_reason(grew ? before : after, grew ? after : before, grew)));
  }
  if (before.spill_stores != after.spill_stores) {
    causes.push_back(formatted("spills {} → {} B", before.spill_stores, after.spill_stores));
  }
  const bool disassembled = !before.sass.empty() && !after.sass.empty();
  for (const auto& [access, noun] :
       {std::pair{Access::global_load, "loads"}, {Access::global_store, "stores"}}) {
    const std::map<int, int> was = access_widths(before, access, disassembled);
    const std::map<int, int> now = access_widths(after, access, disassembled);
    if (!was.empty() && !now.empty() && was.rbegin()->first != now.rbegin()->first) {
      causes.push_back(formatted("{}-bit {} became {}-bit", was.rbegin()->first, noun, now.rbegin()->first));
    }
  }
}

void add_arithmetic_causes(const Kernel& before, const Kernel& after, Strings& causes) {
  const auto gained = [&](std::string_view glob) {
    return count(before.ptx, glob) == 0 && count(after.ptx, glob) > 0;
  };
  const auto lost = [&](std::string_view glob) {
    return count(before.ptx, glob) > 0 && count(after.ptx, glob) == 0;
  };
  const auto fewer = [&](const std::string& glob) {
    return count(after.ptx, glob) < count(before.ptx, glob);
  };
  const auto more = [&](const std::string& glob) { return count(after.ptx, glob) > count(before.ptx, glob); };
  // One compiler may divide where the other takes a reciprocal, so the two count as one operation.
  for (const char* operation : {"sqrt", "division"}) {
    const std::string exact = formatted("{}.exact", operation);
    const std::string approximate = formatted("{}.approximate", operation);
    if (fewer(exact) && gained(approximate)) causes.push_back(formatted("{} is approximate", operation));
    if (more(exact) && lost(approximate))
      causes.push_back(formatted("{} is no longer approximate", operation));
  }
  if (lost("fma") && gained("unfusable")) causes.emplace_back("multiply and add are not fused");
  if (gained("fma") && lost("unfusable")) causes.emplace_back("multiply and add are fused");
  for (const auto& [feature, thing] : {std::pair{"trigonometry.approximate", "approximate sin and cos"},
                                       {"ftz", "denormals flushed to zero"},

                                       {"f64", "double-precision arithmetic"},
                                       {"call", "a call that is not inlined"}}) {
    if (gained(feature)) causes.push_back(formatted("gains {}", thing));
    if (lost(feature)) causes.push_back(formatted("loses {}", thing));
  }
}

}  // namespace

std::map<int, int> access_widths(const Kernel& kernel, Access access, bool disassembled) {
  static constexpr std::array<std::string_view, 4> kSass{"LDG", "STG", "LDL", "STL"};
  static constexpr std::array<std::string_view, 4> kPtx{"ld.global.", "st.global.", "ld.local.", "st.local."};
  const auto kind = static_cast<size_t>(access);
  std::map<int, int> widths;
  for (const auto& [name, uses] : disassembled ? kernel.sass : kernel.ptx) {
    const Strings parts = split_fields(name, '.');
    if (disassembled && parts[0] == kSass[kind]) widths[sass_width(parts)] += uses;
    if (!disassembled && name.starts_with(kPtx[kind]))
      widths[std::atoi(parts.back().c_str())] += uses;  // NOLINT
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
  if (baseline.callees_hash != kernel.callees_hash) return Verdict::different;
  if (baseline.bytes_hash == kernel.bytes_hash) return Verdict::identical;
  const bool same_instructions = baseline.unscheduled_hash == kernel.unscheduled_hash ||
                                 (!kernel.sass_hash.empty() && baseline.sass_hash == kernel.sass_hash);
  return same_instructions ? Verdict::rescheduled : Verdict::different;
}

Strings likely_causes(const Kernel& baseline, const Kernel& kernel) {
  Strings causes;
  if (compare_code(baseline, kernel) == Verdict::different) {
    add_memory_causes(baseline, kernel, causes);
    add_arithmetic_causes(baseline, kernel, causes);
  }
  const std::optional<double> was = occupancy(baseline);
  const std::optional<double> now = occupancy(kernel);
  // Above a half, a small step in occupancy seldom shows in the time.
  const auto [less, more] = std::minmax({was.value_or(0), now.value_or(0)});
  if (was && now && less != more && (less < 0.5 || more >= 1.5 * less)) {
    causes.push_back(formatted("occupancy {:.0f}% → {:.0f}%", 100 * *was, 100 * *now));
  }
  return causes;
}

std::string describe_change(const Kernel& baseline, const Kernel& kernel) {
  const Strings causes = likely_causes(baseline, kernel);
  if (!causes.empty()) return join(causes, "; ");
  const Verdict verdict = compare_code(baseline, kernel);
  if (verdict == Verdict::identical) return "same machine code";
  if (baseline.bytes_hash == kernel.bytes_hash) return "a function that it calls differs";
  return verdict == Verdict::rescheduled ? "same instructions, scheduled differently"
                                         : "no evident cause in the code";
}

}  // namespace cubench
