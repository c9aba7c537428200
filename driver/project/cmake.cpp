#include "project/cmake.hpp"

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

}  // namespace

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

}  // namespace cubench
