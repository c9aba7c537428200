#include "inspect/kernel_name.hpp"

#include <cxxabi.h>

#include <array>
#include <charconv>

#include "base/pattern.hpp"

namespace cubench {
namespace {

// Separable compilation makes static kernels unique: nvcc by a prefix, clang by a suffix.
std::string without_unit_mark(const std::string& mangled) {
  std::string name = mangled;
  if (name.starts_with("__nv_static_")) {
    size_t length = 0;
    const char* digits = name.data() + std::string_view("__nv_static_").size();
    const char* mark = std::from_chars(digits, name.data() + name.size(), length).ptr;
    name.erase(0, std::min<size_t>(mark - name.data() + length + 2, name.size() - 1));
  }
  return name.substr(0, std::min(name.find("__intern__"), name.find("__static__")));
}

// The identifiers of the qualified name, which ends at the template arguments or the parameters.
Strings scopes_of(const std::string& name) {
  if (!name.starts_with("_Z")) return {name};
  Strings scopes;
  const bool nested = name.starts_with("_ZN");
  for (size_t at = nested ? 3 : 2; at < name.size() && (nested || scopes.empty());) {
    if (name[at] == 'L') ++at;
    size_t length = 0;
    const auto [end, error] = std::from_chars(name.data() + at, name.data() + name.size(), length);
    at = end - name.data();
    if (error != std::errc() || length > name.size() - at) break;
    scopes.push_back(name.substr(at, length));
    at += length;
  }
  return scopes.empty() ? Strings{name} : scopes;
}

}  // namespace

std::string readable_name(const std::string& mangled) {
  static const Pattern additions(R"(\b(CUB_\d+_\w+|THRUST_\d+_\w+|_V_\d+_\w+|_INTERNAL_\w+)::)");
  std::string name = without_unit_mark(mangled);
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  const std::string text = plain ? plain.get() : join(scopes_of(name), "::") + " [" + name + "]";
  return contains(text, "::") ? additions.replace(text, "") : text;
}

std::string base_name(const std::string& mangled) {
  return scopes_of(without_unit_mark(mangled)).back();
}

std::string template_name(const std::string& instance) {
  static const Pattern hidden_scope(
      R"((?:\(anonymous namespace\)|<unnamed>|\b(?:CUB_\d\w+|THRUST_\d\w+|_V_\d\w+|__(?:cxx11|\d)))::)");
  static const Pattern operator_sign(R"(\boperator ?(?:\(\)|<=>|->|(?:<<|>>|[<>])=?))");
  std::string name;
  int depth = 0;
  // nvcc adds the instance in square brackets.
  for (const char c :
       operator_sign.replace(hidden_scope.replace(instance.substr(0, instance.find(" [")), ""), "operator")) {
    depth += c == '<' || c == '(' ? 1 : 0;
    if (depth == 0) name += c;
    depth -= (c == '>' || c == ')') && depth > 0 ? 1 : 0;
  }
  name = replace_all(name, "::::", "::(lambda)::");
  return std::string(trim(name.starts_with("void ") ? name.substr(name.find(' ')) : name));
}

bool is_library_name(std::string_view name) {
  constexpr std::string_view kReturnType = "void ";
  if (name.starts_with(kReturnType)) name.remove_prefix(kReturnType.size());
  constexpr auto kScopes =
      std::to_array<std::string_view>({"cub", "thrust", "cuda", "cutlass", "nvbench", "at"});
  return has(kScopes, name.substr(0, name.find("::")));
}

bool is_harness_kernel(const std::string& mangled) {
  const Strings scopes = scopes_of(without_unit_mark(mangled));
  return scopes.size() > 1 && scopes[scopes[0].starts_with("_INTERNAL_") ? 1 : 0] == "cubench";
}

}  // namespace cubench
