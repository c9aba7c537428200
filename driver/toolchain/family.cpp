#include "toolchain/family.hpp"
#include "base/format.hpp"
#include "toolchain/architectures.hpp"
#include "toolchain/clang.hpp"
#include "toolchain/jit.hpp"
#include "toolchain/nvcc.hpp"

namespace cubench {

Language language_of(const Path& source) {
  const std::string extension = source.extension().string();
  return extension == ".cu" ? Language::cuda : extension == ".c" ? Language::c : Language::cxx;
}

const std::vector<const Family*>& compiler_families() {
  static const std::vector<const Family*> families{&nvcc_family(), &clang_family()};
  return families;
}

const Family* family_named(const std::string& name) {
  const auto found = std::ranges::find(compiler_families(), name, &Family::name);
  return found != compiler_families().end() ? *found : nullptr;
}

const Family& family_of(const Toolchain& toolchain) {
  return toolchain.ptx_target.empty() ? *family_named(toolchain.compiler.name) : jit_family();
}

const Family* family_of(const Variant& variant) {
  return variant.ptx_target.empty() ? family_named(variant.compiler) : &jit_family();
}

std::vector<Module> Family::modules(const Toolchain& /*toolchain*/, const Path& scratch) const {
  std::vector<Module> modules;
  for (const Path& file : list_folder(scratch / "modules")) {
    if (file.extension() == ".time")
      modules.push_back({split(file.stem().string(), '-').at(0), file.parent_path() / file.stem()});
  }
  return modules;
}

Strings Family::host_command(const Toolchain& toolchain, Language language, const Flags& flags) const {
  return host_compiler_command(toolchain, language, flags);
}

// A driver runs the machine code of any toolkit of its own major version, or of an earlier one.
std::string Family::why_not_runnable(const Variant& variant, const std::string& driver_cuda,
                                     const std::string& /*gpu_arch*/) const {
  if (version_numbers(variant.toolkit)[0] <= version_numbers(driver_cuda)[0]) return "";
  return formatted(
      "the driver is too old for CUDA {}: it supports up to {}; upgrade it, put NVIDIA's compat/ "
      "folder on LD_LIBRARY_PATH, or build with an older toolkit",
      short_version(variant.toolkit, 2), driver_cuda);
}

CompileSample one_phase(const std::string& phase, Seconds cpu, double peak_memory) {
  return {.phases = {{phase, cpu}}, .phase_memory = {{phase, peak_memory}}};
}

Flags effective_flags(const Toolchain& toolchain, const Flags& benchmark) {
  Flags flags;
  if (!toolchain.spec.raw_defaults)
    flags = parse_flags(default_flags(toolchain.compiler.name), Origin::defaults, "/");
  flags.insert(flags.end(), benchmark.begin(), benchmark.end());
  const Flags variant = parse_flags(toolchain.spec.flags, Origin::variant, "/");
  flags.insert(flags.end(), variant.begin(), variant.end());
  std::erase_if(flags, [](const Flag& flag) { return flag.step() == Step::driver; });
  for (const std::string& arch : target_archs(toolchain, benchmark)) {
    if (!has(toolchain.archs, arch) && !is_virtual_arch(arch))
      flags.push_back(flag_for("-arch", arch, Origin::benchmark));
  }
  family_of(toolchain).adapt(flags);
  return settled(flags);
}

Flags project_flags(const Toolchain& toolchain, Flags given) {
  family_of(toolchain).complete_project_flags(toolchain, given);
  Flags flags = effective_flags(toolchain, given);
  std::erase_if(flags,
                [](const Flag& flag) { return flag.origin == Origin::defaults && flag.is("--optimize"); });
  return flags;
}

Strings host_compiler_command(const Toolchain& toolchain, Language language, const Flags& flags) {
  const Path cxx = toolchain.host.path;
  const Path c =
      cxx.parent_path() / replace_all(replace_all(cxx.filename().string(), "clang++", "clang"), "g++", "gcc");
  Strings words{(language == Language::c ? c : cxx).string()};
  for (const Flag& flag : flags) {
    if (flag.is("--compiler-options")) words.push_back(flag.value);
    if (flag.is("--optimize")) words.push_back("-O" + flag.value);
    if (flag.is("--define-macro")) words.push_back("-D" + flag.value);
    if (flag.is("--undefine-macro")) words.push_back("-U" + flag.value);
    if (flag.is("--include-path")) words.push_back("-I" + flag.value);
    if (flag.is("--library-path")) words.push_back("-L" + flag.value);
    if (flag.is("--library")) words.push_back("-l" + flag.value);
    if (flag.is("--std") && language != Language::c) words.push_back("-std=" + flag.value);
    if (flag.rule == nullptr || flag.is("-ffast-math") || flag.is("--debug")) words.push_back(flag.name);
  }
  return words;
}

std::vector<int> version_numbers(const std::string& version) {
  std::vector<int> numbers;
  for (const std::string& part : split(version, '.')) {
    numbers.push_back(static_cast<int>(std::clamp(to_number(part).value_or(0), 0.0, 1e9)));
  }
  if (numbers.empty()) numbers.push_back(0);
  return numbers;
}

std::string short_version(const std::string& version, size_t parts) {
  Strings numbers = split(version, '.');
  numbers.resize(std::min(numbers.size(), parts));
  return join(numbers, ".");
}

std::string toolchain_name(const Tool& compiler, const Toolkit* toolkit) {
  const Family* family = family_named(compiler.name);
  if (family != nullptr && family->comes_with_toolkit())
    return compiler.name + "-" + short_version(compiler.version, 2);
  return compiler.name + "-" + short_version(compiler.version, 1) +
         (toolkit != nullptr ? "+cuda-" + short_version(toolkit->version, 2) : "");
}

}  // namespace cubench
