#include "toolchain/family.hpp"

namespace cubench {

Language language_of(const Path& source) {
  const std::string extension = source.extension().string();
  return extension == ".cu" ? Language::cuda : extension == ".c" ? Language::c : Language::cxx;
}

const Family& family_of(const Toolchain& toolchain) {
  return toolchain.compiler.name == "nvcc" ? kNvcc : kClang;
}

Flags effective_flags(const Toolchain& toolchain, const Flags& benchmark) {
  Flags flags;
  if (!toolchain.spec.raw_defaults)
    flags = parse_flags(default_flags(toolchain.compiler.name), Origin::defaults, "/");
  flags.insert(flags.end(), benchmark.begin(), benchmark.end());
  const Flags variant = parse_flags(toolchain.spec.flags, Origin::variant, "/");
  flags.insert(flags.end(), variant.begin(), variant.end());
  std::erase_if(flags, [](const Flag& flag) { return flag.step() == Step::driver; });
  family_of(toolchain).adapt(flags);
  return settled(flags);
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
  if (compiler.name == "nvcc") return "nvcc-" + short_version(compiler.version, 2);
  return compiler.name + "-" + short_version(compiler.version, 1) +
         (toolkit != nullptr ? "+cuda-" + short_version(toolkit->version, 2) : "");
}

}  // namespace cubench
