#include "project/compiler_shim.hpp"

#include <cstdlib>

#include "base/pattern.hpp"
#include "project/confinement.hpp"
#include "project/host_shim.hpp"
#include "project/nvcc_shim.hpp"

namespace cubench {
namespace {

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
      R"(/CMakeFiles/(?:[\d.]+[-\w]*/|CMakeTmp/|CMakeScratch/)|CMake\w+Compiler(?:ABI|Id)\.|__cmake_determine_cuda|/meson-private/|(?:^|/)conftest\.\w+$)");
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
  setenv("CUBENCH_CACHE", shim->session.cache.c_str(), 1);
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
  return act_as_host_compiler(
      *shim, {name.ends_with("++") ? Language::cxx : Language::c, words, is_named ? arguments[0] : ""});
}

}  // namespace cubench
