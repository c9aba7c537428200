#include "package/redirection.hpp"

#include <array>

namespace cubench {
namespace {

// As in redirect/paths.cpp.
constexpr const char* kVariable = "CUBENCH_REDIRECT";
constexpr auto kCopyKinds = std::to_array<std::pair<std::string_view, Redirection::Copies Redirection::*>>(
    {{"r", &Redirection::replaced}, {"p", &Redirection::preferred}, {"o", &Redirection::overlaid}});
constexpr auto kFolderKinds = std::to_array<std::pair<std::string_view, std::vector<Path> Redirection::*>>(
    {{"s", &Redirection::spared}, {"y", &Redirection::system}, {"d", &Redirection::shared}});

std::string rule(std::string_view kind, const Path& from, const Path& to = {}) {
  return std::string(kind) + '\0' + from.string() + '\0' + to.string() + '\0';
}

}  // namespace

void Redirection::apply(const Path& library, const Path& file, Environment& environment) const {
  std::string rules = rule("l", "", library);
  for (const auto& [kind, copies] : kCopyKinds) {
    for (const auto& [original, copy] : this->*copies) rules += rule(kind, original, copy);
  }
  for (const auto& [kind, folders] : kFolderKinds) {
    for (const Path& folder : this->*folders) rules += rule(kind, folder);
  }
  for (const char* folder : {"/usr", "/lib", "/etc", "/sys"}) rules += rule("y", folder);
  write_file(file, rules);
  environment[kVariable] = file.string();
  add_preload(environment, library.string());
}

Redirection Redirection::current() {
  Redirection redirection;
  const Strings fields = split_fields(read_file(variable(kVariable)), '\0');
  for (size_t i = 0; i + 2 < fields.size(); i += 3) {
    for (const auto& [kind, copies] : kCopyKinds) {
      if (fields[i] == kind) (redirection.*copies).emplace_back(fields[i + 1], fields[i + 2]);
    }
    for (const auto& [kind, folders] : kFolderKinds) {
      if (fields[i] == kind) (redirection.*folders).emplace_back(fields[i + 1]);
    }
  }
  return redirection;
}

void add_preload(Environment& environment, const std::string& library) {
  const auto add = [&](const char* name, const std::string& entry) {
    environment[name] += (environment[name].empty() ? "" : ":") + entry;
  };
  add("LD_PRELOAD", library);
  // Else a program that was built with AddressSanitizer refuses to start behind another library.
  if (!contains(environment["ASAN_OPTIONS"], "verify_asan_link_order"))
    add("ASAN_OPTIONS", "verify_asan_link_order=0");
}

}  // namespace cubench
