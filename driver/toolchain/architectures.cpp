#include "toolchain/architectures.hpp"

#include "base/pattern.hpp"
#include "model/arch.hpp"

namespace cubench {
namespace {

// Every architecture that the flags name, as they spell it.
Strings archs_named(const Flags& flags) {
  static const Pattern name(R"((?:sm|compute|lto)_\d+[af]?|\b(?:all|native)\b)");
  Strings archs;
  for (const Flag& flag : flags) {
    if (!flag.is("--gpu-architecture")) continue;
    for (const Strings& match : name.find_all(flag.value)) append_new(archs, match[0]);
  }
  return archs;
}

}  // namespace

Strings target_archs(const Toolchain& toolchain, const Flags& flags) {
  if (!toolchain.ptx_target.empty()) return {toolchain.ptx_target};
  Strings asked = archs_named(flags);
  for (std::string& name : asked) name = "sm" + name.substr(std::min(name.find('_'), name.size()));
  Strings archs = toolchain.archs;
  for (std::string& arch : archs) {
    const bool has_own_suffix = arch.ends_with('a') || arch.ends_with('f');
    const auto is_its_family = [&](const std::string& name) {
      return name.ends_with('f') && runs_on(name, arch);
    };
    const char* suffix = has(asked, arch + "a") ? "a" : std::ranges::any_of(asked, is_its_family) ? "f" : "";
    if (!has_own_suffix && !has(toolchain.archs, arch + suffix)) arch += suffix;
  }
  return archs;
}

std::string ptx_target_of(const Flags& flags) {
  const Strings archs = archs_named(flags);
  return archs.size() == 1 && is_virtual_arch(archs[0]) ? archs[0] : "";
}

}  // namespace cubench
