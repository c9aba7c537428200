#include "toolchain/discover.hpp"

#include "base/parallel.hpp"
#include "base/resources.hpp"
#include "config/targets.hpp"
#include "toolchain/describe.hpp"
#include "toolchain/family.hpp"

namespace cubench {
namespace {

bool is_compiler_cache(const Path& program) {
  return has(Strings{"ccache", "sccache", "distcc", "icecc"}, real_path(program).filename().string());
}

// An installation that was cut short is not to be used, however it is reached.
bool is_unfinished(const Path& program) {
  const Path prefix = program.parent_path().parent_path();
  return is_file(install_lock(prefix)) && !is_file(prefix / kInstalledMark);
}

std::vector<Path> prefixes() {
  const std::string home = variable("HOME");
  Strings patterns = split(
      "/usr/local/cuda /usr/local/cuda-* /opt/cuda /opt/cuda-* /opt/cuda/[0-9]* /usr/lib/nvidia-cuda-toolkit "
      "/opt/nvidia/hpc_sdk/Linux_*/*/cuda/[0-9]* /usr/lib/llvm-* /usr/lib/llvm/* /usr/lib64/llvm* /opt/llvm* "
      "/opt/conda /opt/conda/envs/*",
      ' ');
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDAToolkit_ROOT", "CONDA_PREFIX"}) {
    if (!variable(name).empty()) patterns.insert(patterns.begin(), variable(name));
  }
  if (!variable("NVHPC_ROOT").empty()) patterns.push_back(variable("NVHPC_ROOT") + "/cuda/[0-9]*");
  if (!variable("MAMBA_ROOT_PREFIX").empty()) patterns.push_back(variable("MAMBA_ROOT_PREFIX") + "/envs/*");
  for (const char* base :
       {"/miniconda3", "/anaconda3", "/miniforge3", "/micromamba", "/.conda", "/.local/share/mamba"}) {
    patterns.push_back(home + base + "/envs/*");
  }
  append(patterns, split(read_if_present(home + "/.conda/environments.txt").value_or(""), '\n'));
  for (const std::string& python :
       {variable("VIRTUAL_ENV"), variable("CONDA_PREFIX"), home + "/.local", std::string("/usr/local")}) {
    if (!python.empty()) patterns.push_back(python + "/lib/python3*/*-packages/nvidia/cu[0-9]*");
  }
  std::vector<Path> folders = list_folder(installed_folder());
  for (const std::string& pattern : patterns) {
    const std::vector<Path> found = is_folder(pattern) ? std::vector<Path>{pattern} : expand_glob(pattern);
    folders.insert(folders.end(), found.begin(), found.end());
  }
  return folders;
}

// The programs in `folder` that are named `stem` or `stem`-VERSION.
void add_named(const Path& folder, const std::string& stem, std::vector<Path>& programs) {
  if (is_program(folder / stem)) programs.push_back(folder / stem);
  for (const Path& program : expand_glob((folder / stem).string() + "-[0-9]*")) {
    if (is_program(program)) programs.push_back(program);
  }
}

std::vector<Path> path_folders() {
  std::vector<Path> folders;
  for (const std::string& folder : split(variable("PATH"), ':')) {
    if (!has(folders, real_path(folder))) folders.push_back(real_path(folder));
  }
  return folders;
}

std::vector<Path> candidates() {
  std::vector<Path> programs;
  std::vector<Path> folders = path_folders();
  for (const Path& path : configured_toolchain_paths()) {
    (is_folder(path) ? folders : programs).push_back(path);
    folders.push_back(path / "bin");
  }
  for (const Path& prefix : prefixes()) folders.push_back(prefix / "bin");
  for (const Path& folder : folders) {
    for (const Family* family : compiler_families()) {
      for (const std::string& stem : family->program_names()) add_named(folder, stem, programs);
    }
  }
  std::vector<Path> distinct;
  for (const Path& program : programs) {
    const Path real = real_path(program);
    if (!is_compiler_cache(real) && !is_unfinished(real) && !has(distinct, real)) distinct.push_back(real);
  }
  return distinct;
}

template <class Value>
void newest_first(std::vector<Value>& values) {
  std::vector<Value> sorted;
  for (Value& value : values) {
    const auto older = [&](const Value& other) {
      return version_numbers(other.version) < version_numbers(value.version);
    };
    sorted.insert(std::find_if(sorted.begin(), sorted.end(), older), std::move(value));
  }
  values = std::move(sorted);
}

}  // namespace

Path installed_folder() {
  return named_cache_folder() / "toolchains";
}

std::optional<Path> real_compiler(const Path& program) {
  if (!is_compiler_cache(program)) return real_path(program);
  for (const Path& folder : path_folders()) {
    const Path next = folder / program.filename();
    if (is_program(next) && !is_compiler_cache(next)) return real_path(next);
  }
  return std::nullopt;
}

Inventory discover() {
  const std::vector<Path> programs = candidates();
  std::vector<std::optional<Tool>> tools(programs.size());
  std::vector<std::optional<Toolkit>> toolkits(programs.size());
  parallel_for(programs.size(), usable_cores(), [&](size_t i) {
    tools[i] = describe_tool(programs[i]);
    const Family* family = tools[i] ? family_named(tools[i]->name) : nullptr;
    if (family != nullptr && family->comes_with_toolkit()) toolkits[i] = describe_toolkit(programs[i]);
    if (family == nullptr || family->comes_with_toolkit()) tools[i].reset();
  });
  Inventory inventory;
  Strings roots;
  for (size_t i = 0; i < programs.size(); ++i) {
    if (tools[i]) inventory.compilers.push_back(*tools[i]);
    if (toolkits[i] && !has(roots, toolkits[i]->root)) {
      roots.push_back(toolkits[i]->root);
      inventory.toolkits.push_back(*toolkits[i]);
    }
  }
  newest_first(inventory.toolkits);
  newest_first(inventory.compilers);
  return inventory;
}

std::optional<Tool> host_compiler_for(const Toolkit& toolkit) {
  const auto fits = [&](const Tool& tool) {
    return toolkit.newest_gcc == 0 || version_numbers(tool.version)[0] <= toolkit.newest_gcc;
  };
  std::vector<Path> programs;
  for (const Path& folder : path_folders()) add_named(folder, "g++", programs);
  add_named(Path(toolkit.root) / "bin", "g++", programs);
  std::vector<Tool> compilers;
  for (const Path& program : programs) {
    // Not the link's target: g++ finds its own files, and its name tells it that the language is C++.
    const std::optional<Tool> tool = is_compiler_cache(program) ? std::nullopt : describe_tool(program);
    if (!tool || tool->name != "g++") continue;
    if (compilers.empty() && fits(*tool)) return tool;
    compilers.push_back(*tool);
  }
  if (compilers.empty()) return std::nullopt;
  const Tool usual = compilers[0];
  newest_first(compilers);
  const auto fitting = std::find_if(compilers.begin(), compilers.end(), fits);
  return fitting != compilers.end() ? *fitting : usual;
}

std::optional<Path> find_disassembler(const Inventory& inventory) {
  for (const Toolkit& toolkit : inventory.toolkits) {
    if (is_program(Path(toolkit.root) / "bin/nvdisasm")) return Path(toolkit.root) / "bin/nvdisasm";
  }
  for (const Path& prefix : list_folder(installed_folder())) {
    if (is_file(prefix / kInstalledMark) && is_program(prefix / "bin/nvdisasm"))
      return prefix / "bin/nvdisasm";
  }
  return find_program("nvdisasm");
}

}  // namespace cubench
