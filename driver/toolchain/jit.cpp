#include "toolchain/jit.hpp"

#include "base/error.hpp"
#include "toolchain/nvcc.hpp"

namespace cubench {
namespace {

class JitFamily : public NvccFamily {
 public:
  [[nodiscard]] Strings caveats(const Toolchain& toolchain, const Flags& flags) const override {
    if (!toolchain.spec.ptxas.empty() || !toolchain.spec.ptx_filter.empty())
      bad_input("the driver compiles its PTX, so `ptxas` and `ptx_filter` would do nothing");
    if (value_of(flags, "--dlink-time-opt")) bad_input("link-time optimisation makes machine code, not PTX");
    return {};
  }

  // No ptxas runs, so the PTX is taken from nvcc's intermediate files.
  void instrument(const Toolchain& toolchain, const Path& scratch, Command& command) const override {
    NvccFamily::instrument(toolchain, scratch, command);
    fs::create_directories(scratch / "kept");
    append(command.words, {"--keep", "--keep-dir", (scratch / "kept").string()});
  }

  [[nodiscard]] std::vector<Module> modules(const Toolchain& toolchain, const Path& scratch) const override {
    std::vector<Module> modules;
    for (const Path& file : list_folder(scratch / "kept")) {
      if (file.extension() != ".ptx") continue;
      modules.push_back(
          {toolchain.ptx_target, scratch / formatted("{}-{}", toolchain.ptx_target, modules.size())});
      fs::rename(file, modules.back().file(".ptx"));
    }
    return modules;
  }

  [[nodiscard]] bool needs_warm_up() const override { return true; }

  // The user's own cache may be turned off, too small or not writable.
  [[nodiscard]] Environment run_environment(const Path& folder) const override {
    return {{"CUDA_CACHE_PATH", folder.string()},
            {"CUDA_CACHE_DISABLE", "0"},
            {"CUDA_CACHE_MAXSIZE", "4294967296"}};
  }

  // Unlike machine code, PTX needs a driver as new as its toolkit's minor version.
  [[nodiscard]] std::string why_not_runnable(const Variant& variant, const std::string& driver_cuda,
                                             const std::string& gpu_arch) const override {
    if (!runs_on(variant.ptx_target, gpu_arch))
      return formatted("PTX for {} cannot run on {}; name an older target", variant.ptx_target, gpu_arch);
    const std::string toolkit = short_version(variant.toolkit, 2);
    if (version_numbers(toolkit) <= version_numbers(driver_cuda)) return "";
    return formatted(
        "the driver is too old to compile the PTX of CUDA {}: it supports up to {}; upgrade it, or build "
        "with an older toolkit",
        toolkit, driver_cuda);
  }
};

}  // namespace

const Family& jit_family() {
  static const JitFamily family;
  return family;
}

}  // namespace cubench
