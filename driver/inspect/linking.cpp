#include "inspect/linking.hpp"

#include <set>

#include "base/hash.hpp"
#include "base/pattern.hpp"
#include "inspect/ptx_features.hpp"
#include "model/arch.hpp"

namespace cubench {
namespace {

// By architecture and name.
using Index = std::multimap<std::pair<std::string, std::string>, const Kernel*>;

// A function of the caller's own module hides its namesakes in others.
std::vector<const Kernel*> called_by(const Kernel& caller, const Index& functions) {
  std::vector<const Kernel*> called;
  if (has(caller.calls, kIndirectCall)) {
    for (const auto& [key, function] : functions) {
      if (key.first == caller.arch) called.push_back(function);
    }
    return called;
  }
  for (const std::string& name : caller.calls) {
    const auto [first, last] = functions.equal_range({caller.arch, name});
    const auto own =
        std::find_if(first, last, [&](const auto& entry) { return entry.second->module == caller.module; });
    if (first != last) called.push_back((own != last ? own : first)->second);
  }
  return called;
}

void take_in_callees(Kernel& kernel, const Index& functions) {
  std::set<const Kernel*> reached;
  Strings hashes;
  for (std::vector<const Kernel*> callers{&kernel}; !callers.empty();) {
    const Kernel* caller = callers.back();
    callers.pop_back();
    for (const Kernel* function : called_by(*caller, functions)) {
      if (!reached.insert(function).second) continue;
      callers.push_back(function);
      hashes.push_back(function->bytes_hash);
      kernel.spill_stores += function->spill_stores;
      kernel.spill_loads += function->spill_loads;
      kernel.instructions += function->instructions;
      for (const auto& [feature, uses] : function->ptx) kernel.ptx[feature] += uses;
    }
  }
  std::ranges::sort(hashes);
  if (!hashes.empty()) kernel.callees_hash = Hasher().add("callee", hashes).digest();
}

void take_linked_figures(Kernel& kernel, const Index& linked) {
  const auto found = linked.find({kernel.arch, kernel.name});
  if (!kernel.unlinked || found == linked.end()) return;
  kernel.unlinked = false;
  kernel.registers = found->second->registers;
  kernel.stack = std::max(kernel.stack, found->second->stack);
  kernel.shared = found->second->shared;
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
  for (Compile& compile : build.compiles) {
    for (Kernel& kernel : compile.kernels) {
      if (kernel.is_function || compile.source == kLinkItem) continue;
      take_in_callees(kernel, functions);
      take_linked_figures(kernel, linked);
      kernel.calls.clear();
      if (!kernel.unlinked) continue;
      append_new(build.notes,
                 "its separable code was not linked, so registers, stack and shared memory may be too low");
    }
  }
  for (Compile& compile : build.compiles)
    std::erase_if(compile.kernels,
                  [&](const Kernel& each) { return each.is_function || compile.source == kLinkItem; });
}

}  // namespace cubench
