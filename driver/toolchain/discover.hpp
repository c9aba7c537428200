// Finds the compilers and toolkits of this machine.
#pragma once

#include "model/toolchain.hpp"

namespace cubench {

// Each list is newest first; among equal versions, the one on PATH comes first.
struct Inventory {
  std::vector<Toolkit> toolkits;
  std::vector<Tool> compilers;  // those that come with no toolkit
};

Inventory discover();

// The g++ on PATH if the toolkit accepts it, else the newest that it does, else the one on PATH.
std::optional<Tool> host_compiler_for(const Toolkit& toolkit);

// The newest nvdisasm of any toolkit, which reads the code of older ones too.
std::optional<Path> find_disassembler(const Inventory& inventory);

// `program` with links followed, because nvcc finds its files from its own path. A link to ccache or sccache
// leads to the compiler behind it.
std::optional<Path> real_compiler(const Path& program);

// Where `cubench toolchains install` puts things. An installation begins with its lock and ends with its
// mark.
Path installed_folder();
inline Path install_lock(const Path& prefix) {
  return prefix.parent_path() / ("." + prefix.filename().string() + ".lock");
}
constexpr const char* kInstalledMark = ".cubench-installed";

}  // namespace cubench
