#include "toolchain/environment.hpp"

namespace cubench {

Environment build_environment(const VariantSpec& spec) {
  // Messages are parsed, so they must be in English. A compiler cache would fake the times.
  Environment environment{{"LC_ALL", "C"}, {"CCACHE_DISABLE", "1"}, {"SCCACHE_RECACHE", "1"}};
  for (const char* name : {"PATH", "HOME", "USER", "LD_LIBRARY_PATH", "ASAN_OPTIONS"}) {
    if (!variable(name).empty()) environment[name] = variable(name);
  }
  for (const auto& [name, value] : variables_named(spec.pass_env)) environment[name] = value;
  for (const auto& [name, value] : spec.env) environment[name] = value;
  return environment;
}

void find_own_compiler() {
  if (!find_program("g++") && find_program("g++", CUBENCH_CONDA_PROGRAMS))
    setenv("PATH", (variable("PATH") + ":" CUBENCH_CONDA_PROGRAMS).c_str(), 1);
}

Strings ignored_variables() {
  Strings names = split(
      "NVCC_APPEND_FLAGS NVCC_PREPEND_FLAGS NVCC_CCBIN PTXAS_FLAGS CUDAFE_FLAGS CUDAFLAGS CUDAHOSTCXX "
      "CCC_OVERRIDE_OPTIONS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH COMPILER_PATH GCC_EXEC_PREFIX CFLAGS "
      "CXXFLAGS "
      "CPPFLAGS LDFLAGS LIBRARY_PATH",
      ' ');
  // Container images point LIBRARY_PATH at the driver's stubs, which every link gets anyway.
  std::erase_if(names, [](const std::string& name) {
    const std::string value = variable(name.c_str());
    return value.empty() || (value.ends_with("/stubs") && !contains(value, ":"));
  });
  return names;
}

}  // namespace cubench
