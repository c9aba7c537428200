#include "toolchain/clang_flags.hpp"

#include <set>

#include "base/error.hpp"
#include "base/pattern.hpp"
#include "toolchain/architectures.hpp"

namespace cubench {

namespace clang_flags {
namespace {

int major_version(const Toolchain& toolchain) {
  return version_numbers(toolchain.compiler.version)[0];
}

// nvcc's host compiler also preprocesses the device code, and clang refuses some options behind -Xarch_host.
bool applies_to_both_sides(const std::string& option) {
  const Strings starts{"-D",
                       "-U",
                       "-I",
                       "-i",
                       "-W",
                       "-std=",
                       "-pthread",
                       "-pipe",
                       "-fopenmp",
                       "-fPI",
                       "-fpi",
                       "-w",
                       "-fmacro-prefix-map"};
  return !option.starts_with('-') || std::any_of(starts.begin(), starts.end(), [&](const std::string& start) {
    return option.starts_with(start);
  });
}

// CMake has nvcc hand gcc's options to the host compiler, so they do not reach the device code.
void keep_forwarded_on_host(Flags& flags) {
  if (!value_of(flags, "--forward-unknown-to-host-compiler")) return;
  for (Flag& flag : flags) {
    const bool is_gccs =
        flag.is("-ffast-math") ||
        (flag.rule == nullptr && (flag.name.starts_with("-f") || flag.name.starts_with("-m")));
    if (is_gccs && flag.origin == Origin::benchmark) flag = flag_for("-Xcompiler", flag.name, flag.origin);
  }
}

bool is_for_gcc(const Flag& flag) {
  return flag.is("--compiler-options") ||
         (flag.rule == nullptr && flag.origin == Origin::benchmark && !flag.is_file());
}

const std::string& text_of(const Flag& flag) {
  return flag.rule != nullptr ? flag.value : flag.name;
}

// Code that gcc finds no fault with would fail on clang's other warnings, and silence would hide an unused
// option. None of these changes an instruction.
bool only_steers_gccs_warnings(const Flag& flag) {
  const std::string& text = text_of(flag);
  return is_for_gcc(flag) && (text.starts_with("-Werror") || text == "-pedantic-errors" || text == "-w");
}

// -Xarch_host takes one word.
void join_parameters(Flags& flags) {
  for (size_t i = 0; i + 1 < flags.size(); ++i) {
    if (!is_for_gcc(flags[i]) || text_of(flags[i]) != "--param") continue;
    flags[i] = flag_for("-Xcompiler", "--param=" + text_of(flags[i + 1]), flags[i].origin);
    flags.erase(flags.begin() + static_cast<std::ptrdiff_t>(i) + 1);
  }
}

// nvcc's launches follow this macro, however it came to be defined. clang's must be told.
void follow_stream_macro(Flags& flags) {
  const auto macro = std::ranges::find_if(flags, [](const Flag& flag) {
    const bool defines = flag.is("--define-macro") || (is_for_gcc(flag) && text_of(flag).starts_with("-D"));
    return defines && contains(text_of(flag), "CUDA_API_PER_THREAD_DEFAULT_STREAM");
  });
  if (macro != flags.end()) flags.push_back(flag_for("--default-stream", "per-thread", macro->origin));
}

// The macros of one architecture that clang lacks. nvcc has had them since 12.9.
Strings family_macros(const Toolchain& toolchain, const std::string& arch) {
  if (version_numbers(toolchain.toolkit.version) < std::vector{12, 9}) return {};
  Strings macros;
  if (arch.ends_with('a')) macros.push_back(formatted("-D__CUDA_ARCH_SPECIFIC__={}0", arch_number(arch)));
  if (arch.ends_with('a') || arch.ends_with('f'))
    macros.push_back(formatted("-D__CUDA_ARCH_FAMILY_SPECIFIC__={}0", arch_number(arch)));
  return macros;
}

Strings unknown_options(const std::string& printed) {
  static const Pattern unknown(R"(error: (?:unknown argument:?|unsupported option) '([^']+)')");
  Strings options;
  for (const Strings& match : unknown.find_all(printed)) append_new(options, match[1]);
  return options;
}

// Behind -Xarch_host, clang passes over an option that it does not know without a word. So it is asked apart.
Strings unknown_for_host(const Toolchain& toolchain, const Flags& flags) {
  Strings options;
  for (const Flag& flag : flags) {
    if (flag.is("--compiler-options") && !flag.is_host_level() && !applies_to_both_sides(flag.value))
      options.push_back(flag.value);
  }
  if (options.empty()) return {};
  Command command{{toolchain.compiler.path, "-###", "-x", "c++", "-c", "/dev/null"}};
  append(command.words, options);
  return unknown_options(run_process(command).errors);
}

}  // namespace

void adapt(Flags& flags) {
  join_parameters(flags);
  keep_forwarded_on_host(flags);
  std::erase_if(flags, only_steers_gccs_warnings);
  follow_stream_macro(flags);
  // Under nvcc, -O beats -Xcompiler -O wherever it stands.
  Origin strongest = Origin::defaults;
  for (const Flag& flag : flags) strongest = flag.is("--optimize") ? flag.origin : strongest;
  std::erase_if(flags,
                [&](const Flag& flag) { return flag.is_host_level() && !overrides(flag.origin, strongest); });
  // With -dopt, -G leaves the code optimised and adds only lines.
  if (!value_of(flags, "--dopt")) return;
  for (Flag& flag : flags) {
    if (flag.is("--device-debug")) flag = flag_for("-lineinfo", "", flag.origin);
  }
}

// What says how to read the source stays. The rest is clang's own, and the variants' to choose.
void to_nvcc(Flags& flags) {
  static const Strings kept{"--define-macro",   "--undefine-macro",  "--include-path",
                            "--system-include", "--pre-include",     "--std",
                            "--optimize",       "--gpu-architecture"};
  const bool is_separable = value_of(flags, "-fgpu-rdc").has_value();
  std::erase_if(flags, [](const Flag& flag) { return flag.rule == nullptr || !has(kept, flag.rule->key); });
  for (Flag& flag : flags) flag.value = flag.is("--std") ? replace_all(flag.value, "gnu", "c") : flag.value;
  // clang takes these without being asked.
  for (const char* name : {"--extended-lambda", "--expt-relaxed-constexpr"})
    flags.push_back(flag_for(name, "", Origin::benchmark));
  if (is_separable) flags.push_back(flag_for("-rdc", "true", Origin::benchmark));
}

Strings translated(const Toolchain& toolchain, const Flag& flag) {
  if (flag.rule == nullptr) return {flag.name};
  if (flag.step() == Step::driver) return {};
  const OptionRule& rule = *flag.rule;
  if (flag.is("--compiler-options") && applies_to_both_sides(flag.value)) return {flag.value};
  const bool own_meaning = rule.native && (flag.origin != Origin::benchmark || toolchain.spec.raw_defaults);
  const auto& translation = own_meaning                             ? rule.native
                            : major_version(toolchain) < rule.since ? rule.older
                                                                    : rule.clang;
  if (!translation) bad_input("clang has no equivalent of nvcc's {}", flag.name);
  const auto found = translation->contains("") ? translation->find("") : translation->find(flag.value);
  if (found == translation->end())
    bad_input("clang has no equivalent of nvcc's {}={}", flag.name, flag.value);
  Strings words = found->second;
  for (std::string& word : words) word = replace_all(word, "{}", flag.value);
  return words;
}

Strings implied(const Toolchain& toolchain, const CompileRequest& request) {
  const std::vector<int> version = version_numbers(toolchain.toolkit.version + ".0.0");
  Strings words{formatted("-D__CUDACC_VER_MAJOR__={}", version[0]),
                formatted("-D__CUDACC_VER_MINOR__={}", version[1]),
                formatted("-D__CUDACC_VER_BUILD__={}", version[2]),
                formatted("-D__CUDA_API_VER_MAJOR__={}", version[0]),
                formatted("-D__CUDA_API_VER_MINOR__={}", version[1])};
  if (request.language != Language::cuda) return words;

  // nvcc takes typeof and its kin under -std=c++17, though it defines __STRICT_ANSI__ there.
  append(words, {"-fgnu-keywords", "-Xarch_device", "-DCUDA_DOUBLE_MATH_FUNCTIONS"});
  std::set<int> numbers;
  for (const std::string& arch : target_archs(toolchain, request.flags)) {
    numbers.insert(10 * arch_number(arch));
    for (const std::string& macro : family_macros(toolchain, arch)) append(words, {"-Xarch_" + arch, macro});
  }
  Strings list;
  for (const int number : numbers) list.push_back(std::to_string(number));
  append(words, {"-U__CUDA_ARCH_LIST__", "-D__CUDA_ARCH_LIST__=" + join(list, ",")});
  for (const Flag& flag : request.flags) {
    if (flag.rule != nullptr && !flag.rule->defines.empty() && flag.value != "false")
      words.push_back("-D" + flag.rule->defines);
  }
  return words;
}

FlagComplaints complaints(const Toolchain& toolchain, const std::string& printed, const Flags& flags,
                          Language language) {
  static const Pattern unused(
      R"(warning: (?:argument unused during compilation:|optimization flag) '([^']+)')");
  // gcc passes over these in a compile too, and the link gets them.
  static const Pattern for_linker(R"(\A-(?:rdynamic|shared|static|pie|no-pie|pthread|[Ll]|fuse-ld|Wl,))");
  const auto is_gccs = [&](const std::string& option) {
    return std::ranges::any_of(flags,
                               [&](const Flag& flag) { return is_for_gcc(flag) && text_of(flag) == option; });
  };
  FlagComplaints found;
  for (const std::string& option : unknown_options(printed)) {
    if (is_gccs(option)) append_new(found.unknown, option);
  }
  if (language == Language::cuda) found.unused = unknown_for_host(toolchain, flags);
  for (const Strings& match : unused.find_all(printed)) {
    const std::string option = replace_all(replace_all(match[1], "-Xarch_host ", ""), "--param ", "--param=");
    if (for_linker.found_in(option)) continue;
    if (is_gccs(option)) {
      append_new(found.unused, option);
    } else if (language == Language::cuda) {  // host code has no use for the device's options
      found.error = formatted("clang did not use {}, so it would not compile what nvcc does", option);
    }
  }
  return found;
}

Strings caveats(const Toolchain& toolchain, const Flags& flags) {
  Strings notes;
  for (const Flag& flag : flags) {
    translated(toolchain, flag);
    if (flag.rule != nullptr && !flag.rule->inexact.empty()) append_new(notes, flag.rule->inexact);
    if (flag.rule != nullptr && major_version(toolchain) < flag.rule->since &&
        !translated(toolchain, flag).empty())
      append_new(notes, flag.rule->older_inexact);
    if (flag.is("--optimize") && flag.origin == Origin::variant && flag.value != "3") {
      notes.push_back(
          formatted("clang's -O{} applies to device code too; nvcc's is for the host only", flag.value));
    }
    if (flag.name.starts_with("-stdlib=libc++")) notes.emplace_back("its C++ library is libc++");
  }
  if (toolchain.spec.raw_defaults && !value_of(flags, "--optimize")) {
    notes.emplace_back("raw defaults: clang leaves device code unoptimised, and nvcc never does");
  }
  return notes;
}

}  // namespace clang_flags

}  // namespace cubench
