#include "compile/tracer.hpp"

#include "base/diagnosis.hpp"
#include "base/hash.hpp"
#include "base/process.hpp"
#include "store/run_folder.hpp"
#include "toolchain/environment.hpp"
#include "toolchain/family.hpp"

namespace cubench {
namespace {

struct Cupti {
  std::string toolkit_headers;
  Path headers;
  Path library;  // by its soname
};

std::optional<Cupti> cupti_of(const Toolkit& toolkit) {
  const Path extras = Path(toolkit.root) / "extras/CUPTI";
  const Path headers =
      is_file(extras / "include/cupti.h") ? extras / "include" : Path(toolkit.include_folder);
  Strings folders = toolkit.library_folders;
  folders.push_back((extras / "lib64").string());
  for (const std::string& folder : folders) {
    const Path library = Path(folder) / ("libcupti.so." + short_version(toolkit.version, 1));
    if (is_file(library) && is_file(headers / "cupti.h"))
      return Cupti{toolkit.include_folder, headers, library};
  }
  return std::nullopt;
}

// CUPTI traces programs of any toolkit. The oldest one among the variants' knows their architectures, and
// works with any driver that can run a variant at all.
std::optional<Cupti> choose_cupti(const BuildJob& job, const Inventory& inventory) {
  std::vector<Toolkit> toolkits;
  for (const Toolchain& toolchain : job.toolchains) {
    const auto newer = [&](const Toolkit& other) {
      return version_numbers(other.version) > version_numbers(toolchain.toolkit.version);
    };
    toolkits.insert(std::find_if(toolkits.begin(), toolkits.end(), newer), toolchain.toolkit);
  }
  toolkits.insert(toolkits.end(), inventory.toolkits.begin(), inventory.toolkits.end());
  for (const Toolkit& toolkit : toolkits) {
    if (std::optional<Cupti> cupti = cupti_of(toolkit)) return cupti;
  }
  return std::nullopt;
}

}  // namespace

std::string build_tracer(const BuildJob& job, const Inventory& inventory) {
  const std::optional<Cupti> cupti = choose_cupti(job, inventory);
  if (!cupti) return "no toolkit here has CUPTI";
  const Tool& host = job.toolchains[0].host;
  const Path sources = real_path(data_folder() / "benchmarks/harness/tracer");
  Hasher key;
  key.add("host", host.identity).add_identity(cupti->library);
  for (const Path& file : list_folder(sources)) key.add("source", hash_of_file(file));
  const Path built = cache_folder() / "tracers" / key.digest();

  // Its C++ library is private, because the program that it is loaded into may have any other.
  const std::vector<std::pair<const char*, Strings>> libraries{
      {kTracerFile,
       {"tracer.cpp", "injection.cpp", "-isystem", cupti->headers.string(), "-isystem",
        cupti->toolkit_headers, cupti->library.string(), "-static-libstdc++", "-static-libgcc",
        "-Wl,--exclude-libs,ALL,--gc-sections", "-Wl,--disable-new-dtags,-rpath,$ORIGIN"}},
      {kExitHookFile, {"exit_hook.cpp", "-Wl,--as-needed"}}};
  for (const auto& [name, arguments] : libraries) {
    const Path cached = built / Path(name).filename();
    if (!is_file(cached)) {
      const TempFolder scratch;
      Command command{
          {host.path, "-std=c++17", "-O2", "-s", "-shared", "-fPIC"}, build_environment(), sources};
      append(command.words, arguments);
      append(command.words, {"-ldl", "-lpthread", "-o", (scratch.path() / "library").string()});
      const Finished finished = run_process(command);
      stop_if_disk_is_full(finished, scratch.path());
      if (!finished.ok()) return "the tracer does not compile: " + first_error(finished);
      copy_whole(scratch.path() / "library", cached);
    }
    copy_whole(cached, job.run.folder / name);
  }
  copy_whole(cupti->library, (job.run.folder / kTracerFile).parent_path() / cupti->library.filename());
  return "";
}

bool has_cupti(const Toolkit& toolkit) {
  return cupti_of(toolkit).has_value();
}

}  // namespace cubench
