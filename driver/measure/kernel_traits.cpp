#include "measure/kernel_traits.hpp"

#include <ranges>

#include "base/pattern.hpp"
#include "inspect/kernel_name.hpp"
#include "inspect/ptx_features.hpp"
#include "inspect/ptx_symbols.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

constexpr Leeway kAnyLeeway{true, true, true, true, true, 0};

// Each option for the preprocessor, however it is handed on, with the next word if that may be its value. A
// file of options may hold any.
Strings source_flags(const Variant& variant) {
  static const Pattern for_preprocessor(
      R"((?:\A|[,= ])--?(?:[DUI]|(?:un)?define-macro|(?:pre-|system-)?include|isystem|iquote|imacros|optf|options-file))");
  Strings words;
  bool may_be_value = false;
  for (const std::string& word : variant.flags) {
    const bool is_option = for_preprocessor.found_in(word);
    if (is_option || (may_be_value && !word.starts_with('-'))) words.push_back(word);
    may_be_value = is_option;
  }
  return words;
}

}  // namespace

BuildTraits::BuildTraits(const Path& run_folder, const Build& build) : run_folder_(run_folder) {
  for (const Compile& compile : build.compiles) {
    for (const Kernel& kernel : compile.kernels) kernels_.emplace(readable_name(kernel.name), &kernel);
  }
}

const std::string& BuildTraits::ptx_of(const std::string& module) {
  const auto [entry, is_new] = modules_.try_emplace(module);
  if (!is_new) return entry->second;
  entry->second = read_if_present(file_in_run(run_folder_, code_file(module, ".ptx"))).value_or("");
  for (const auto& [name, value] : ptx_variables(entry->second)) variables_[name] = readable_name(name);
  return entry->second;
}

KernelTraits BuildTraits::of(const std::string& name) {
  KernelTraits traits;
  const auto [first, end] = kernels_.equal_range(name);
  if (first == end) traits.leeway = kAnyLeeway;
  for (const auto& [key, kernel] : std::ranges::subrange(first, end)) {
    append_new(traits.names, kernel->name);
    traits.calls_indirectly = traits.calls_indirectly || kernel->calls_indirectly;
    traits.identities.insert(kernel->is_ptx_only() ? kernel->module : kernel->code_identity());
    for (const auto& [feature, uses] : kernel->ptx) {
      if (feature.ends_with(".approximate") || feature == "ftz") traits.approximations.insert(feature);
    }
    const std::string& ptx = ptx_of(kernel->module);
    const std::string_view body = ptx_kernels(ptx)[kernel->name];
    const bool calls = contains(body, "call");
    if (body.empty() || (calls && kernel->separable)) traits.leeway = kAnyLeeway;
    add_leeway(body, traits.leeway);
    if (!calls) continue;
    for (const auto& [function, code] : ptx_functions(ptx)) add_leeway(code, traits.leeway);
  }
  return traits;
}

Leeway joint_leeway(const Leeway& one, const Leeway& other) {
  return {one.f16 || other.f16, one.bf16 || other.bf16,       one.f32 || other.f32,
          one.f64 || other.f64, one.atomics || other.atomics, std::max(one.tolerance, other.tolerance)};
}

bool have_same_source(const Variant& one, const Variant& other) {
  return revision_name(one.spec.rev) == revision_name(other.spec.rev) && one.spec.env == other.spec.env &&
         one.spec.pass_env == other.spec.pass_env && source_flags(one) == source_flags(other);
}

}  // namespace cubench
