#include "project/compiler_shim.hpp"

#include <cstdio>

#include "base/diagnosis.hpp"
#include "base/meter.hpp"
#include "base/pattern.hpp"
#include "config/targets.hpp"
#include "inspect/elf.hpp"
#include "project/confinement.hpp"
#include "project/nvcc_shim.hpp"
#include "project/shim_toolkit.hpp"
#include "toolchain/family.hpp"

namespace cubench {
namespace {

// The benchmark's flags, then the variant's. Where only GPU code is compared, the host compiler takes the
// host's files, and of another compiler's own flags only what both must agree on.
Flags added_flags(const ShimToolkit& shim, bool is_variants_compiler) {
  const Toolchain& toolchain = shim.toolchain;
  const bool speaks_alike = is_variants_compiler || !family_of(toolchain).translates_flags();
  Flags flags = parse_flags(shim.flags, Origin::benchmark, "/");
  const Flags variant = parse_flags(toolchain.spec.flags, Origin::variant, "/");
  flags.insert(flags.end(), variant.begin(), variant.end());
  std::erase_if(flags, [&](const Flag& flag) {
    if (flag.is("--define-macro") || flag.is("--undefine-macro") || flag.is("--include-path")) return false;
    if (shim.host_is_compared) return flag.step() == Step::driver;
    const bool is_for_host = flag.is("--compiler-options") || flag.is("--optimize");
    return !is_for_host || (flag.origin == Origin::variant && !speaks_alike);
  });
  return flags;
}

// One call of a host compiler.
struct HostCall {
  Language language;
  Strings arguments;
  std::string named{};  // a compiler with options of its own, which stays unless the host's code is compared
};

struct HostCommand {
  Strings compiler;
  Strings arguments;  // the build's, then cubench's
};

HostCommand host_command(const ShimToolkit& shim, HostCall call, bool links) {
  const Toolchain& toolchain = shim.toolchain;
  const Family& family = family_of(toolchain);
  const bool is_variants =
      (links && family.replace_runtime_libraries(call.arguments)) || shim.host_is_compared;
  const auto command_with = [&](const Flags& flags) {
    return is_variants ? family.host_command(toolchain, call.language, flags)
                       : host_compiler_command(toolchain, call.language, flags);
  };
  HostCommand command{command_with({}), call.arguments};
  if (!shim.configuring) {
    const Strings all = command_with(added_flags(shim, is_variants));
    command.arguments.insert(command.arguments.end(), all.begin() + std::ssize(command.compiler), all.end());
  }
  if (!call.named.empty() && !is_variants) command.compiler = {call.named};
  return command;
}

// As Compile::used_flags holds them: without files, and without what only says what to make.
Strings options_among(const Strings& arguments) {
  static const Strings with_value{"-I", "-D", "-U", "-isystem", "-include", "-iquote", "-x", "--param"};
  static const Pattern makes(R"(\A-(?:c\z|o|M|l|L|Wl,))");
  Strings options;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (has(with_value, word) && i + 1 < arguments.size()) {
      options.push_back(word + (word.size() == 2 ? "" : "=") + arguments[++i]);
    } else if (word.starts_with('-') && !makes.found_in(word)) {
      options.push_back(word);
    }
  }
  return options;
}

int compile_host_code(const ShimToolkit& shim, const HostCall& host_call) {
  const Strings& arguments = host_call.arguments;
  Strings sources;
  Path output;
  bool has_objects = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (word.starts_with("-o")) {
      output = word == "-o" && i + 1 < arguments.size() ? arguments[++i] : word.substr(2);
    } else if (word == "-MT" || word == "-include") {
      ++i;
    } else if (is_source(word) && is_file(word)) {
      sources.push_back(real_path(word).string());
    }
    has_objects = has_objects || word.starts_with('@') || word.ends_with(".o") || word.ends_with(".a");
  }
  const auto given = [&](const Strings& options) {
    return std::find_first_of(arguments.begin(), arguments.end(), options.begin(), options.end()) !=
           arguments.end();
  };
  const bool links = !given({"-c", "-S"});
  const HostCommand host = host_command(shim, host_call, links && has_objects);
  Strings words = host.compiler;
  append(words, host.arguments);
  const std::string& headers = shim.toolchain.toolkit.include_folder;
  if (!shim.configuring && headers != "/usr/include") append(words, {"-isystem", headers});
  // What only asks the compiler something is no part of the table, and may need its standard input.
  const bool asks = given({"-E", "-M", "-MM", "-"}) || output == "/dev/null";
  if (shim.configuring || asks || (sources.empty() && !(links && has_objects))) become(words);

  const TempFolder scratch(shim.folder / "tmp");
  const Finished finished = run_metered(Command{words}.nested(), scratch.path());
  std::fputs(finished.output.c_str(), stdout);
  std::fputs(finished.errors.c_str(), stderr);
  if (output.empty()) output = links ? "a.out" : Path(sources[0]).stem().string() + ".o";
  RecordedCall call;
  call.compile.source = sources.empty() ? std::string(kLinkItem) : join(sources, " + ");
  call.compile.error = finished.ok() ? "" : first_error(finished);
  call.compile.size = is_file(output) ? static_cast<double>(fs::file_size(output)) : 0;
  call.compile.samples = {{finished.cpu,
                           finished.wall,
                           static_cast<double>(finished.peak_memory),
                           {{sources.empty() ? "link" : "host", finished.cpu}}}};
  if (!sources.empty()) call.compile.used_flags = options_among(host.arguments);
  if (!sources.empty() && !links && finished.ok() && !gpu_code_in(output).empty())
    call.compile.error = host_call.named +
                         " compiled GPU code itself; the build must leave that to nvcc, which stands for the "
                         "variant's compiler";
  record_call(shim, call, output);
  return finished.status;
}

// What a build gives nvcc through a variable becomes arguments, so that clang gets it too.
Strings take_nvcc_flags(const char* name, ShimToolkit& shim) {
  Strings words = split_words(variable(name));

  unsetenv(name);
  shim.toolchain.spec.env.erase(name);
  return words;
}

// CMake, Meson and Autoconf try the compilers out on sources of their own, also when a Makefile starts them.
bool is_trial_of_compiler(const Strings& arguments) {
  static const Pattern trial(
      R"(/CMakeFiles/(?:[\d.]+[-\w]*/|CMakeTmp/|CMakeScratch/)|CMake\w+Compiler(?:ABI|Id)\.|/meson-private/|(?:^|/)conftest\.\w+$)");
  return trial.found_in(fs::current_path().string() + "/\n" + join(arguments, "\n"));
}

}  // namespace

std::optional<int> stand_in_for_tool(const std::string& name, const Strings& arguments) {
  if (name == kConfineName) become_confined(arguments);
  const bool is_for_gpu = name == kGpuCompilerName;
  const bool is_named = has(named_host_compilers(), name) && !arguments.empty();
  if (!is_for_gpu && !is_named && !has(host_compiler_names(), name)) return std::nullopt;
  std::optional<ShimToolkit> shim = enter_shim_toolkit();
  if (!shim) return std::nullopt;
  shim->configuring = shim->configuring || is_trial_of_compiler(arguments);
  // The build may have set these itself.
  for (const char* paths : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"}) {
    Strings folders = split_fields(variable(paths), ':');
    for (std::string& folder : folders) folder = redirected(folder, shim->folder);
    if (!variable(paths).empty()) shim->toolchain.spec.env[paths] = join(folders, ":");
  }

  Strings words = take_nvcc_flags("NVCC_PREPEND_FLAGS", *shim);
  const Strings appended = take_nvcc_flags("NVCC_APPEND_FLAGS", *shim);
  if (!is_for_gpu) words.clear();
  words.insert(words.end(), arguments.begin() + (is_named ? 1 : 0), arguments.end());
  if (is_for_gpu) append(words, appended);
  if (!shim->configuring) {
    for (std::string& word : words) word = redirected(word, shim->folder);
    words = with_own_toolkit(words, shim->folder);
  }
  if (is_for_gpu) return act_as_nvcc(*shim, words);
  return compile_host_code(
      *shim, {name.ends_with("++") ? Language::cxx : Language::c, words, is_named ? arguments[0] : ""});
}

}  // namespace cubench
