#include "toolchain/variant.hpp"

#include "base/error.hpp"
#include "toolchain/architectures.hpp"
#include "toolchain/family.hpp"

namespace cubench {

void settle_flags(VariantSpec& spec) {
  Strings words;
  bool changed = false;
  const Flags flags = parse_flags(spec.flags, Origin::variant, fs::current_path());
  for (Flag flag : flags) {
    const bool is_path = flag.is_path();
    if (flag.is("--compiler-bindir")) {
      spec.host_compiler = is_folder(flag.value) ? flag.value + "/g++" : flag.value;
      changed = true;
      continue;
    }
    const bool asks_for_ptx = flag.is("--gpu-architecture") && !ptx_target_of(flags).empty();
    if (flag.step() == Step::driver && !asks_for_ptx) {
      bad_input(
          "variant {}: cubench sets {} itself; use --arch, or name the toolkit as in clang-22+cuda-12.9",
          spec.toolchain, flag.name);
    }
    if (flag.is_file() && !is_file(flag.name)) {
      bad_input("variant {}: {} is neither a flag nor a file; each variant needs its own -t", spec.toolchain,
                flag.name);
    }
    std::string& path = is_path ? flag.value : flag.name;
    if ((is_path || flag.is_file()) && Path(path).is_relative() && fs::exists(path)) {
      path = real_path(path).string();
      changed = true;
    }
    append(words, nvcc_spelling(flag));
  }
  if (changed) spec.flags = words;
}

Variant describe_variant(const Toolchain& toolchain) {
  Variant variant;
  variant.name = toolchain.spec.name;
  variant.compiler = toolchain.compiler.name;
  variant.version = toolchain.compiler.version;
  variant.toolkit = toolchain.toolkit.version;
  variant.ptx_target = toolchain.ptx_target;
  if (variant.ptx_target.empty()) variant.ptxas_version = toolchain.ptxas.version;
  variant.host_compiler = trim(toolchain.host.name + " " + toolchain.host.version);
  variant.cxx_library = toolchain.probe.cxx_library;
  variant.cub_version = toolchain.probe.cub_version;
  variant.flags = toolchain.spec.flags;

  const Flags flags = effective_flags(toolchain, {});
  for (const Flag& flag : flags) {
    if (flag.origin == Origin::defaults) variant.defaults.push_back(one_word(flag));
  }
  try {
    variant.notes = family_of(toolchain).caveats(toolchain, flags);
  } catch (const Error& error) {
    bad_input("variant {}: {}{}", variant.name, error.what(),
              family_of(toolchain).translates_flags() ? "; give it to the nvcc variant alone" : "");
  }
  const bool chose_sqrt = std::any_of(flags.begin(), flags.end(), [](const Flag& flag) {
    return flag.origin == Origin::variant &&
           (flag.is("--prec-sqrt") || (flag.rule != nullptr && !flag.rule->cancels.empty()));
  });
  if (toolchain.probe.error.empty() && !toolchain.probe.ieee_sqrt && !chose_sqrt) {
    variant.notes.emplace_back("its sqrtf is approximate, where nvcc's is IEEE");
  }
  for (const auto& [name, value] : toolchain.spec.env) {
    if (holds_flags(name)) variant.notes.push_back(formatted("built with {}={}", name, value));
  }
  variant.spec = toolchain.spec;
  variant.spec.toolchain = with_tilde(toolchain.compiler.path);
  if (!family_of(toolchain).comes_with_toolkit())
    variant.spec.toolchain += "+" + with_tilde(toolchain.toolkit.nvcc);
  return variant;
}

}  // namespace cubench
