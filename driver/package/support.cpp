#include "package/support.hpp"

#include <climits>
#include <mutex>
#include "base/diagnosis.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/process.hpp"
#include "model/arch.hpp"
#include "store/cache_folder.hpp"
#include "store/run_folder.hpp"
#include "toolchain/environment.hpp"
#include "toolchain/family.hpp"
#include "toolchain/invoke.hpp"
#include "toolchain/probe.hpp"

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

struct Compiled {
  Path file;
  std::string error;
};

std::string hash_of_sources(const Path& folder) {
  Hasher hasher;
  for (const Path& file : list_folder(folder))
    hasher.add("source", is_folder(file) ? hash_of_sources(file) : hash_of_file(file));
  return hasher.digest();
}

// Its C++ library is private, because the program that it is loaded into may have any other.
Compiled compile_library(const Tool& host, const Path& sources, const Strings& arguments,
                         const Path& dependency = {}) {
  Hasher key;
  key.add("host", host.identity)
      .add("arguments", arguments)
      .add_identity(dependency)
      .add("sources", hash_of_sources(sources));
  const Path cached = cache_folder() / "support" / (key.digest() + ".so");
  mark_used(cached);
  if (is_file(cached)) return {cached, ""};
  const TempFolder scratch;
  Command command{{host.path, "-std=c++17", "-O2", "-s", "-shared", "-fPIC"}, build_environment(), sources};
  append(command.words, arguments);
  append(command.words, {"-static-libstdc++", "-static-libgcc", "-Wl,--exclude-libs,ALL,--gc-sections",
                         "-ldl", "-lpthread", "-o", (scratch.path() / "library").string()});
  const Finished finished = run_process(command);
  stop_if_disk_is_full(finished, scratch.path());
  if (!finished.ok()) return {"", first_error(finished)};
  copy_whole(scratch.path() / "library", cached);
  return {cached, ""};
}

// Without the variant's flags, as the harness's runtime is.
Compiled compile_replay_kernels(Toolchain toolchain, const Path& sources, const std::string& arch) {
  toolchain.spec = {};
  toolchain.ptx_target.clear();
  toolchain.archs = {arch};
  Hasher key;
  key.add("toolchain", toolchain_identity(toolchain))
      .add("arch", arch)
      .add("sources", hash_of_sources(sources));
  const Path cached = cache_folder() / "support" / (key.digest() + ".cubin");
  mark_used(cached);
  if (is_file(cached)) return {cached, ""};
  const TempFolder scratch;
  const CompileRequest request{.source = "kernels.cu",
                               .flags = effective_flags(toolchain, {}),
                               .folder = sources,
                               .object = scratch.path() / "kernels.o"};
  const Invocation invocation = invoke_compiler(toolchain, request, scratch.path());
  if (!invocation.error.empty()) return {"", invocation.error};
  copy_whole(invocation.modules.at(0).file(".cubin"), cached);
  return {cached, ""};
}

}  // namespace

// CUPTI traces programs of any toolkit, but only on the GPUs that its own toolkit knows, and only with a
// driver of its major version or a later one. So it is the newest of the oldest major version that knows
// them.
const Toolkit* choose_tracing_toolkit(const std::vector<Toolchain>& toolchains,
                                      const std::vector<Toolkit>& with_cupti) {
  const auto major = [](const Toolkit& toolkit) { return version_numbers(toolkit.version)[0]; };
  const auto knows_gpus = [&](const Toolkit& toolkit) {
    return std::ranges::all_of(toolchains.at(0).archs, [&](const std::string& arch) {
      return std::ranges::find(toolkit.archs, arch_number(arch), arch_number) != toolkit.archs.end();
    });
  };
  int oldest = INT_MAX;
  for (const Toolchain& toolchain : toolchains) {
    if (knows_gpus(toolchain.toolkit)) oldest = std::min(oldest, major(toolchain.toolkit));
  }
  // One that is older than every variant's may not know a later card of the family that the code runs on.
  const auto fitness = [&](const Toolkit& toolkit) {
    return std::tuple(major(toolkit) == oldest, major(toolkit) < oldest, version_numbers(toolkit.version));
  };
  const Toolkit* best = nullptr;
  for (const Toolkit& toolkit : with_cupti) {
    if (knows_gpus(toolkit) && (best == nullptr || fitness(toolkit) > fitness(*best))) best = &toolkit;
  }
  return best;
}

std::string build_tracer(const Path& run_folder, const std::vector<Toolchain>& toolchains,
                         const Inventory& inventory) {
  std::vector<Toolkit> toolkits = inventory.toolkits;
  for (const Toolchain& toolchain : toolchains) toolkits.insert(toolkits.begin(), toolchain.toolkit);
  std::erase_if(toolkits, std::not_fn(has_cupti));
  const Toolkit* toolkit = choose_tracing_toolkit(toolchains, toolkits);
  if (toolkit == nullptr)
    return "no toolkit here has a CUPTI that knows " + join(toolchains[0].archs, " and ");
  const Cupti cupti = *cupti_of(*toolkit);
  const Path sources = real_path(data_folder() / "benchmarks/harness");
  const std::vector<std::pair<const char*, Strings>> libraries{
      {kTracerFile,
       {"tracer/tracer.cpp", "tracer/injection.cpp", "-isystem", cupti.headers.string(), "-isystem",
        cupti.toolkit_headers, cupti.library.string(), "-Wl,--disable-new-dtags,-rpath,$ORIGIN"}},
      {kExitHookFile, {"tracer/exit_hook.cpp", "-Wl,--as-needed"}}};
  for (const auto& [name, arguments] : libraries) {
    const Compiled library = compile_library(toolchains[0].host, sources, arguments, cupti.library);
    if (!library.error.empty()) return "the tracer does not compile: " + library.error;
    copy_whole(library.file, run_folder / name);
  }
  copy_whole(cupti.library, (run_folder / kTracerFile).parent_path() / cupti.library.filename());
  return "";
}

std::string build_replay_kernels(const Path& run_folder, const std::vector<Toolchain>& toolchains) {
  const auto works = [](const Toolchain& toolchain) { return toolchain.probe.error.empty(); };
  const auto toolchain = std::ranges::find_if(toolchains, works);
  if (toolchain == toolchains.end()) return "no toolchain works";
  for (const std::string& arch : toolchain->archs) {
    const Compiled kernels =
        compile_replay_kernels(*toolchain, real_path(data_folder() / "benchmarks/harness/replay"), arch);
    if (!kernels.error.empty()) return "its kernels do not compile: " + kernels.error;
    copy_whole(kernels.file, run_folder / replay_kernels_file(arch));
  }
  return "";
}

Path build_redirect_library(const Tool& host) {
  static std::mutex mutex;  // so that builds side by side compile it once
  const std::lock_guard lock(mutex);
  const Compiled library =
      compile_library(host, real_path(data_folder() / "redirect"),
                      {"files.cpp", "paths.cpp", "programs.cpp", "-fvisibility=hidden", "-fno-builtin",
                       "-fno-exceptions", "-fno-threadsafe-statics", "-Wl,--as-needed"});
  if (!library.error.empty())
    cannot_finish("the library that keeps builds out of your tree does not compile: {}", library.error);
  return library.file;
}

bool has_cupti(const Toolkit& toolkit) {
  return cupti_of(toolkit).has_value();
}

}  // namespace cubench
