#include "compile/device_lambdas.hpp"

#include <set>
#include <utility>

#include "base/pattern.hpp"
#include "inspect/includes.hpp"

namespace cubench {
namespace {

// Each macro's name, and the start of what it stands for.
std::vector<std::pair<std::string, std::string>> macros_in(const Strings& texts) {
  static const Pattern definition(R"(\A[ \t]*+#[ \t]*+define[ \t]++(\w++)(.{0,220}))");
  std::vector<std::pair<std::string, std::string>> macros;
  for (const std::string& text : texts) {
    for (const std::string& line : split(replace_all(replace_all(text, "\r", ""), "\\\n", " "), '\n')) {
      const std::optional<Strings> match = contains(line, "define") ? definition.find(line) : std::nullopt;
      if (match) macros.emplace_back((*match)[1], (*match)[2]);
    }
  }
  return macros;
}

// `marks` with the macros that stand for one of them.
std::string with_macros(std::string marks, const Strings& texts) {
  constexpr int kDeepest = 3;
  const auto macros = macros_in(texts);
  for (int depth = 0; depth < kDeepest; ++depth) {
    const Pattern mark(R"(\b(?:)" + marks + R"()\b)");
    std::set<std::string> names{"__device__", "__host__"};
    for (const auto& [name, body] : macros) {
      if (mark.found_in(body)) names.insert(name);
    }
    if (std::exchange(marks, join({names.begin(), names.end()}, "|")) == marks) break;
  }
  return marks;
}

}  // namespace

bool has_device_lambda(const std::string& source, const Flags& flags, const Path& folder) {
  static const Pattern comment(R"(//[^\n]*|/\*[^*]*+(?:\*(?!/)[^*]*+)*+\*/)");
  std::vector<Path> folders;
  std::string macros;
  for (const Flag& flag : flags) {
    const Path path = fs::absolute(flag.value, folder);
    const bool is_toolkits = is_folder(path / "crt") || is_folder(path / "../crt");
    if ((flag.is("--include-path") || flag.is("--system-include")) && !is_toolkits) folders.push_back(path);
    if (flag.is("--define-macro")) macros += "#define " + replace_all(flag.value, "=", " ") + "\n";
  }
  Strings texts = texts_included_by(fs::absolute(source, folder), folders);
  for (const Flag& flag : flags) {
    if (flag.is("--pre-include")) append(texts, texts_included_by(fs::absolute(flag.value, folder), folders));
  }
  texts.push_back(macros);
  // Two brackets end an attribute.
  const Pattern lambda(R"((?<!\])\][\s\\]*(?:)" + with_macros("__device__|__host__", texts) + R"()\b)");
  return std::ranges::any_of(texts, [&](const std::string& text) {
    return lambda.found_in(text) && lambda.found_in(comment.replace(text, ""));
  });
}

}  // namespace cubench
