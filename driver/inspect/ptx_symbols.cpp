#include "inspect/ptx_symbols.hpp"

#include <set>

#include "base/pattern.hpp"

namespace cubench {
namespace {

std::map<std::string, std::string_view> definitions(std::string_view ptx, std::string_view directive) {
  // A function's attributes and its result come before its name.
  static const Pattern name(R"(\A\.\w+\s+(?:\.attribute\(.*?\)\)?\s*)?(?:\([^)]*\)\s*)?([\w$%]+))");
  std::map<std::string, std::string_view> bodies;
  for (size_t at = ptx.find(directive); at != std::string_view::npos; at = ptx.find(directive, at + 1)) {
    const size_t body = ptx.find_first_of("{;", at);
    if (body == std::string_view::npos || ptx[body] == ';') continue;  // a declaration
    size_t end = body;
    for (int depth = 0; end < ptx.size() && (depth += ptx[end] == '{' ? 1 : ptx[end] == '}' ? -1 : 0) > 0;)
      ++end;
    bodies[name.capture(ptx.substr(at, body - at))] = ptx.substr(at, end + 1 - at);
    at = std::min(end, ptx.size() - 1);
  }
  return bodies;
}

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$';
}

}  // namespace

std::map<std::string, std::string_view> ptx_kernels(std::string_view ptx) {
  return definitions(ptx, ".entry ");
}

std::map<std::string, std::string_view> ptx_functions(std::string_view ptx) {
  return definitions(ptx, ".func ");
}

PtxVariables ptx_variables(std::string_view ptx) {
  static const Pattern declaration(
      R"(\A\s*(?:\.(?:visible|extern|weak|common)\s+)*\.(?:global|const)\s.*?([\w$]+)(?:\[\d*\])*\s*\z)");
  PtxVariables variables;
  for (size_t start = 0, end = 0; start < ptx.size(); start = end + 1) {
    end = std::min(ptx.find('\n', start), ptx.size());
    if (!trim(ptx.substr(start, end - start)).starts_with('.')) continue;
    const size_t value = start + ptx.substr(start, end - start).find_first_of("=;");
    if (value < start || value >= end) continue;
    const std::string name = declaration.capture(ptx.substr(start, value - start));
    if (!name.empty()) variables[name] = ptx.substr(value, ptx.find(';', value) - value);
  }
  return variables;
}

Strings variables_named_in(std::string_view text, const PtxVariables& variables) {
  Strings names;
  for (size_t start = 0, end = 0; start < text.size() && !variables.empty(); start = end + 1) {
    end = std::find_if_not(text.begin() + start, text.end(), is_name_character) - text.begin();
    const bool is_modifier_or_register = start > 0 && (text[start - 1] == '.' || text[start - 1] == '%');
    const bool is_opcode = end < text.size() && text[end] == '.';
    if (end == start || is_modifier_or_register || is_opcode) continue;
    const auto found = variables.find(text.substr(start, end - start));
    if (found != variables.end()) append_new(names, found->first);
  }
  return names;
}

References ptx_references(std::string_view body, const PtxVariables& variables) {
  static const Pattern call(R"((?<=[\s{;])call(?:\.uni)?\s+(?:\([^)]*\)\s*,\s*)?([\w$%]+))");
  References references;
  for (const Strings& match : contains(body, "call") ? call.find_all(body) : std::vector<Strings>{})
    append_new(references.calls, match[1].starts_with('%') ? std::string(kIndirectCall) : match[1]);
  references.variables = variables_named_in(body, variables);
  references.allocates_stack = contains(body, "\talloca.");
  return references;
}

Strings ptx_addresses(std::string_view ptx) {
  static const Pattern use(
      R"(\bmov\.[ub]64\s+%\w+,\s*([A-Za-z_$][^;\n]*);|^\s*\.[^=\n]*\.[ub]64\s[^=\n]*=([^;]*);)");
  static const Pattern name(R"((?<![\w$])[A-Za-z_$][\w$]*)");
  std::set<std::string> names;
  for (const Strings& match : use.find_all(ptx)) {
    for (const Strings& found : name.find_all(match[1] + match[2])) names.insert(found[0]);
  }
  return {names.begin(), names.end()};
}

int ptx_block_size(std::string_view kernel) {
  static const Pattern bound(R"(\.(?:maxntid|reqntid)\s+([\d, ]+))");
  const Strings sizes = split(bound.capture(kernel.substr(0, kernel.find('{'))), ',');
  double threads = sizes.empty() ? 0 : 1;
  for (const std::string& size : sizes) threads *= to_number(trim(size)).value_or(1);
  return static_cast<int>(std::min(threads, 1024.0));
}

Strings ptx_launch_directives(std::string_view kernel) {
  static const Pattern directive(
      R"(\.(maxntid|reqntid|reqnctapercluster|explicitcluster|maxclusterrank|blocksareclusters)\b([\d, \t]*))");
  Strings directives;
  for (const Strings& match : directive.find_all(kernel.substr(0, kernel.find('{')))) {
    Strings sizes = split(replace_all(std::string(trim(match[2])), ",", " "), ' ');
    while (!sizes.empty() && sizes.back() == "1") sizes.pop_back();  // one compiler leaves these out
    directives.push_back(match[1] + " " + join(sizes, ","));
  }
  std::ranges::sort(directives);
  return directives;
}

}  // namespace cubench
