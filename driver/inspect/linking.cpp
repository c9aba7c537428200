#include "inspect/linking.hpp"

#include <set>

#include "base/format.hpp"
#include "base/hash.hpp"
#include "base/pattern.hpp"
#include "inspect/kernel_name.hpp"
#include "inspect/ptx_features.hpp"
#include "model/arch.hpp"

namespace cubench {
namespace {

// By architecture and name.
using Index = std::multimap<std::pair<std::string, std::string>, const Kernel*>;

using Kernels = std::vector<const Kernel*>;

Kernels named(const Index& index, const std::string& arch, const std::string& name) {
  Kernels all;
  for (auto [entry, last] = index.equal_range({arch, name}); entry != last; ++entry)
    all.push_back(entry->second);
  return all;
}

// A function of the caller's own module hides its namesakes. Several are left only if they differ, as in a
// project with several programs.
Kernels meanings_of(const std::string& name, const Kernel& caller, const Index& functions) {
  Kernels all = named(functions, caller.arch, name);
  if (name == kIndirectCall) return all;
  const auto own = std::ranges::find(all, caller.module, &Kernel::module);
  if (own != all.end()) return {*own};
  std::set<std::string> codes;
  std::erase_if(all, [&](const Kernel* function) { return !codes.insert(function->bytes_hash).second; });
  return all;
}

void add_figures(Kernel& kernel, const Kernel& function) {
  kernel.spill_stores += function.spill_stores;
  kernel.spill_loads += function.spill_loads;
  kernel.instructions += function.instructions;
  for (const auto& [feature, uses] : function.ptx) kernel.ptx[feature] += uses;
}

// False if a name has several meanings. All then enter the hash, and none the figures.
bool take_in_callees(Kernel& kernel, const Index& functions) {
  std::set<const Kernel*> reached;
  Strings hashes;
  bool clear = true;
  Kernel total;
  for (Kernels callers{&kernel}; !callers.empty();) {
    const Kernel* caller = callers.back();
    callers.pop_back();
    for (const std::string& name : caller->calls) {
      const Kernels meanings = meanings_of(name, *caller, functions);
      clear = clear && (meanings.size() <= 1 || name == kIndirectCall);
      for (const Kernel* function : meanings) {
        if (!reached.insert(function).second) continue;
        callers.push_back(function);
        if (name != kIndirectCall) hashes.push_back(function->bytes_hash);
        add_figures(total, *function);
      }
    }
  }
  std::ranges::sort(hashes);
  if (!hashes.empty()) kernel.callees_hash = Hasher().add("callee", hashes).digest();
  if (clear) add_figures(kernel, total);
  return clear;
}

void take_linked_figures(Kernel& kernel, const Index& linked) {
  const Kernels links = named(linked, kernel.arch, kernel.name);
  const auto differs = [&](const Kernel* other) { return *other != *links[0]; };
  if (!kernel.unlinked || links.empty() || std::ranges::any_of(links, differs)) return;
  kernel.unlinked = false;
  kernel.registers = links[0]->registers;
  kernel.stack = std::max(kernel.stack, links[0]->stack);
  kernel.shared = links[0]->shared;
}

void note_kernels(Build& build, std::string_view before, const std::set<std::string>& names,
                  std::string_view after) {
  if (!names.empty())
    build.notes.push_back(
        formatted("{} {} {}", before, shortened(join({names.begin(), names.end()}, ", "), 200), after));
}

}  // namespace

std::vector<Kernel> parse_nvlink_log(std::string_view log, const std::string& arch) {
  static const Pattern figures(
      R"(Function properties for '([^']+)':(?: \(target: (\w+)\))?\n.*: used (\d{1,9}) registers,.* (\d{1,9}) stack, (\d{1,9}) bytes smem)");
  constexpr int kDriversShared = 1024;  // which nvlink counts from sm_90 on, and ptxas never
  std::vector<Kernel> kernels;
  for (const Strings& match : figures.find_all(log)) {
    Kernel& kernel = kernels.emplace_back();
    kernel.name = match[1];
    kernel.arch = match[2].empty() ? arch : match[2];
    kernel.registers = std::stoi(match[3]);
    kernel.stack = std::stoi(match[4]);
    kernel.shared = std::stoi(match[5]);
    if (arch_number(kernel.arch) >= 90 && kernel.shared >= kDriversShared) kernel.shared -= kDriversShared;
  }
  return kernels;
}

void link_kernels(Build& build) {
  Index functions;
  Index linked;
  for (const Compile& compile : build.compiles) {
    for (const Kernel& each : compile.kernels) {
      if (each.is_function || compile.source == kLinkItem)
        (each.is_function ? functions : linked).emplace(std::pair(each.arch, each.name), &each);
    }
  }
  std::set<std::string> unclear;
  std::set<std::string> unlinked;
  for (Compile& compile : build.compiles) {
    for (Kernel& kernel : compile.kernels) {
      if (kernel.is_function || compile.source == kLinkItem) continue;
      if (!take_in_callees(kernel, functions)) unclear.insert(base_name(kernel.name));
      take_linked_figures(kernel, linked);
      kernel.calls.clear();
      if (kernel.unlinked && !is_harness_kernel(kernel.name)) unlinked.insert(base_name(kernel.name));
    }
  }
  note_kernels(build, "the instructions and spills of", unclear, "leave out callees, which have namesakes");
  note_kernels(build, "no one device link holds", unlinked,
               "(not linked, unused, or in several programs), so some figures are missing or may be too low");
  for (Compile& compile : build.compiles)
    std::erase_if(compile.kernels,
                  [&](const Kernel& each) { return each.is_function || compile.source == kLinkItem; });
}

}  // namespace cubench
