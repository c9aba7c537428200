#include "project/build_system.hpp"

#include "base/format.hpp"
#include "base/pattern.hpp"
#include "base/places.hpp"
#include "toolchain/architectures.hpp"

namespace cubench {
namespace {

// A project's `set(CMAKE_CUDA_ARCHITECTURES 90a)` often yields to the command line, so its suffix is put
// there.
Strings cmake_architectures(const ProjectTree& tree, const Toolchain& toolchain) {
  static const Pattern setting(R"((?i)^[^#\n]*\bset\s*\(\s*CMAKE_CUDA_ARCHITECTURES\b([^)]*))");
  static const Pattern suffixed(R"(\b\d+[af]\b)");
  Flags asked;
  for (const Path& file : tree.files) {
    if (file.filename() != "CMakeLists.txt" && file.extension() != ".cmake") continue;
    for (const Strings& match : setting.find_all(read_if_present(file).value_or(""))) {
      for (const Strings& name : suffixed.find_all(match[1]))
        asked.push_back(flag_for("-arch", "sm_" + name[0], Origin::benchmark));
    }
  }
  Strings archs;
  for (const std::string& arch : target_archs(toolchain, asked))
    archs.push_back(arch.substr(arch.find('_') + 1) + "-real");
  return archs;
}

Strings cmake_command(const ProjectTree& tree, const ShimToolkit& toolkit) {
  const std::string shim = toolkit.folder.string();
  return {"cmake",
          "..",
          "-G",
          "Unix Makefiles",
          "--no-warn-unused-cli",
          "-DCMAKE_BUILD_TYPE=Release",
          "-DCMAKE_POLICY_VERSION_MINIMUM=3.5",
          "-DCMAKE_BUILD_RPATH_USE_ORIGIN=ON",
          "-DCMAKE_CUDA_COMPILER=" + shim + "/bin/nvcc",
          "-DCMAKE_CUDA_HOST_COMPILER=" + shim + "/bin/g++",
          "-DCMAKE_CUDA_ARCHITECTURES=" + join(cmake_architectures(tree, toolkit.toolchain), ";"),
          "-DCMAKE_LIBRARY_PATH=" + shim + "/lib/stubs",
          "-DCUDA_TOOLKIT_ROOT_DIR=" + shim,
          "-DCUDAToolkit_ROOT=" + shim,
          "-Dcubench_DIR=" + (data_folder().parent_path() / "cmake/cubench").string()};
}

// Options are for the step that configures, where there is one; other words are targets.
void add_arguments(const Strings& given, BuildSteps& steps) {
  for (size_t i = 0; i < given.size(); ++i) {
    const bool is_option = given[i].starts_with('-') || (i > 0 && given[i - 1] == "-D");
    (is_option && !steps.configure.empty() ? steps.configure : steps.build).push_back(given[i]);
  }
}

// What the builds that a command starts read: CMake, and PyTorch's, which else asks a GPU for its
// architecture.
Environment environment_for_command(const Toolchain& toolchain, unsigned jobs) {
  Strings versions;
  for (const std::string& arch : toolchain.archs)
    versions.push_back(formatted("{}.{}", arch_number(arch) / 10, arch_number(arch) % 10));
  return {{"CMAKE_BUILD_PARALLEL_LEVEL", std::to_string(jobs)},
          {"MAX_JOBS", std::to_string(jobs)},
          {"TORCH_CUDA_ARCH_LIST", join(versions, ";")}};
}

}  // namespace

BuildSteps build_steps(const Benchmark& benchmark, const ProjectTree& tree, const ShimToolkit& toolkit,
                       unsigned jobs) {
  // Many Makefiles and commands take sh for bash.
  const std::string shell = find_program("bash").value_or("/bin/sh").string();
  // Both go on after an error, so that which files compile does not depend on their order.
  const Strings make{"make", "-k", formatted("-j{}", jobs), "SHELL=" + shell};
  const Strings ninja{"ninja", "-k0", formatted("-j{}", jobs)};
  BuildSteps steps;
  switch (benchmark.build_system()) {
    case BuildSystem::cmake:
      steps = {cmake_command(tree, toolkit), make};
      break;
    case BuildSystem::meson:
      steps = {{"meson", "setup", ".", "..", "--backend=ninja"}, ninja};
      if (!contains(join(benchmark.build_args, " "), "buildtype"))
        steps.configure.emplace_back("--buildtype=release");
      break;
    case BuildSystem::ninja:
      steps.build = ninja;
      break;
    case BuildSystem::command:
      return {.build = {shell, "-c",
                        std::string(trim(benchmark.build + " " + quote_words(benchmark.build_args)))},
              .environment = environment_for_command(toolkit.toolchain, jobs)};
    default:
      steps.build = make;
  }
  add_arguments(benchmark.build_args, steps);
  return steps;
}

Path build_folder(const Benchmark& benchmark, const Path& project) {
  const BuildSystem system = benchmark.build_system();
  return system == BuildSystem::cmake || system == BuildSystem::meson ? project / "cubench-build" : project;
}

std::string build_tool(const Benchmark& benchmark) {
  switch (benchmark.build_system()) {
    case BuildSystem::cmake:
      return "cmake";
    case BuildSystem::meson:
      return "meson";
    case BuildSystem::ninja:
      return "ninja";
    case BuildSystem::command:
      return "`" + benchmark.build + "`";
    default:
      return "make";
  }
}

}  // namespace cubench
