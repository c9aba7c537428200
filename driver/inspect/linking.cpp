#include "inspect/linking.hpp"

#include <set>

#include "base/format.hpp"
#include "base/hash.hpp"
#include "base/pattern.hpp"
#include "inspect/kernel_name.hpp"
#include "inspect/ptx_features.hpp"
#include "inspect/ptx_symbols.hpp"

namespace cubench {
namespace {

// A build's functions, variables or link records, by architecture and name.
template <class Symbol>
class Index {
 public:
  void add(const std::vector<Symbol>& symbols) {
    for (const Symbol& symbol : symbols) entries_[{arch_number(symbol.arch), symbol.name}].push_back(&symbol);
  }

  [[nodiscard]] std::vector<const Symbol*> named(const std::string& name, const Kernel& kernel) const {
    const auto found = entries_.find({arch_number(kernel.arch), name});
    return found != entries_.end() ? found->second : std::vector<const Symbol*>{};
  }

  // What `name` can mean to code of `module` that `kernel` reaches. A symbol of that module hides its
  // namesakes. Several are left only if they differ, as in a project with several programs.
  [[nodiscard]] std::vector<const Symbol*> meanings(const std::string& name, const std::string& module,
                                                    const Kernel& kernel, std::string Symbol::* hash) const {
    std::vector<const Symbol*> all = named(name, kernel);
    if (name == kIndirectCall && kernel.separable) return all;
    const auto own = std::ranges::find(all, module, &Symbol::module);
    if (own != all.end()) return {*own};
    std::set<std::string> hashes;
    std::erase_if(
        all, [&](const Symbol* symbol) { return !kernel.separable || !hashes.insert(symbol->*hash).second; });
    return all;
  }

 private:
  std::map<std::pair<int, std::string>, std::vector<const Symbol*>> entries_;
};

struct Symbols {
  Index<DeviceFunction> functions;
  Index<DeviceVariable> variables;
  Index<LinkRecord> link_records;
};

// A walk through all that one kernel can reach.
class Reach {
 public:
  Reach(const CompiledKernel& compiled, const Symbols& symbols)
      : kernel_(compiled.kernel), symbols_(symbols) {
    deepest_calls_ = follow(compiled.references, kernel_.module);
  }

  // False if a function's name has several meanings. All then enter the hash, and none the figures.
  [[nodiscard]] bool is_unambiguous() const { return is_unambiguous_; }

  [[nodiscard]] Kernel whole_kernel() const {
    Kernel kernel = kernel_;
    Strings code_hashes;
    for (const auto& [function, depth] : depths_) {
      if (!function->bytes_hash.empty()) code_hashes.push_back(function->bytes_hash);
      if (!is_unambiguous_) continue;
      kernel.spill_stores += function->spill_stores;
      kernel.spill_loads += function->spill_loads;
      kernel.instructions += function->instructions;
      kernel.barriers = std::max(kernel.barriers, function->barriers);
      for (const auto& [feature, uses] : function->ptx)
        kernel.ptx[feature] =
            feature == kLoopBytes ? std::max(kernel.ptx[feature], uses) : kernel.ptx[feature] + uses;
    }
    std::ranges::sort(code_hashes);
    if (!code_hashes.empty()) kernel.callees_hash = Hasher().add("callee", code_hashes).digest();
    kernel.data_hash = Hasher()
                           .add("named", {named_data_.begin(), named_data_.end()})
                           .add("unnamed", unnamed_data_)
                           .digest();
    // Where ptxas and nvlink cannot tell the whole stack, they give the kernel's own frame alone.
    kernel.stack_unbounded = stack_unbounded_;
    kernel.calls_indirectly = calls_indirectly_;
    if (stack_unbounded_) kernel.stack += deepest_calls_;
    return kernel;
  }

 private:
  // Returns the stack that the deepest chain of calls takes, with each function in it once.
  int follow(const References& references, const std::string& module) {
    stack_unbounded_ = stack_unbounded_ || references.allocates_stack;
    for (const std::string& name : references.variables) take_variable(name, module);
    calls_indirectly_ = calls_indirectly_ || has(references.calls, kIndirectCall);
    int deepest = 0;
    for (const std::string& name : references.calls) {
      const auto meanings = symbols_.functions.meanings(name, module, kernel_, &DeviceFunction::bytes_hash);
      is_unambiguous_ = is_unambiguous_ && (meanings.size() <= 1 || name == kIndirectCall);
      for (const DeviceFunction* function : meanings) deepest = std::max(deepest, depth_of(*function));
    }
    return deepest;
  }

  int depth_of(const DeviceFunction& function) {
    const auto [entry, is_new] = depths_.try_emplace(&function);
    if (is_new) entry->second = function.stack + follow(function.references, function.module);
    const bool is_recursive = !entry->second;  // it is still being followed
    stack_unbounded_ = stack_unbounded_ || is_recursive;
    return entry->second.value_or(0);
  }

  // Each compiler has its own names for strings and for the tables that it makes, so those go by their order.
  void take_variable(const std::string& name, const std::string& module) {
    static const Pattern compilers_own(R"(\A(?:\$|_\$|__(?!nv_static_)|constinit))");
    for (const DeviceVariable* variable :
         symbols_.variables.meanings(name, module, kernel_, &DeviceVariable::value_hash)) {
      if (!seen_variables_.insert(variable).second) continue;
      if (compilers_own.found_in(name)) {
        unnamed_data_.push_back(variable->value_hash);
      } else {
        named_data_.insert(base_name(name) + " " + variable->value_hash);
      }
      for (const std::string& next : variable->points_to) take_variable(next, variable->module);
    }
  }

  const Kernel& kernel_;
  const Symbols& symbols_;
  std::map<const DeviceFunction*, std::optional<int>> depths_;
  std::set<const DeviceVariable*> seen_variables_;
  std::multiset<std::string> named_data_;
  Strings unnamed_data_;
  int deepest_calls_ = 0;
  bool is_unambiguous_ = true;
  bool stack_unbounded_ = false;
  bool calls_indirectly_ = false;
};

void take_linked_figures(Kernel& kernel, const Index<LinkRecord>& records) {
  const std::vector<const LinkRecord*> links = records.named(kernel.name, kernel);
  const auto differs = [&](const LinkRecord* other) { return *other != *links[0]; };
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

std::vector<LinkRecord> parse_nvlink_log(std::string_view log, const std::string& arch) {
  static const Pattern figures(
      R"(Function properties for '([^']+)':(?: \(target: (\w+)\))?\n.*: used (\d{1,9}) registers,.* (\d{1,9}) stack, (\d{1,9}) bytes smem)");
  constexpr int kDriversShared = 1024;  // which nvlink counts from sm_90 on, and ptxas never
  std::vector<LinkRecord> kernels;
  for (const Strings& match : figures.find_all(log)) {
    LinkRecord& kernel = kernels.emplace_back();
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
  Symbols symbols;
  for (const Compile& compile : build.compiles) {
    symbols.functions.add(compile.code.functions);
    symbols.variables.add(compile.code.variables);
    symbols.link_records.add(compile.code.link_records);
  }
  std::set<std::string> ambiguous;
  std::set<std::string> unlinked;
  for (Compile& compile : build.compiles) {
    for (const CompiledKernel& compiled : compile.code.kernels) {
      const Reach reach(compiled, symbols);
      Kernel& kernel = compile.kernels.emplace_back(reach.whole_kernel());
      take_linked_figures(kernel, symbols.link_records);
      if (!reach.is_unambiguous()) ambiguous.insert(base_name(kernel.name));
      if (kernel.unlinked && !is_harness_kernel(kernel.name)) unlinked.insert(base_name(kernel.name));
    }
  }
  note_kernels(build, "the instructions and spills of", ambiguous, "leave out callees, which have namesakes");
  note_kernels(build, "no one device link holds", unlinked,
               "(not linked, unused, or in several programs), so some figures are missing or may be too low");
  for (Compile& compile : build.compiles) compile.code = {};
}

}  // namespace cubench
