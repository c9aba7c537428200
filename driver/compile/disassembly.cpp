#include "compile/disassembly.hpp"

#include <set>

#include "analyze/pairing.hpp"
#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "inspect/sass.hpp"
#include "store/json.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

// The kernels to disassemble, by module.
std::map<std::string, std::set<std::string>> differing_kernels(const Run& run) {
  std::map<std::string, std::set<std::string>> wanted;
  for (size_t benchmark = 0; benchmark < run.plan.benchmarks.size(); ++benchmark) {
    for (KernelGroup& group : pair_kernels(run, benchmark)) {
      std::erase_if(group.kernels,
                    [](const Kernel* kernel) { return kernel == nullptr || kernel->is_ptx_only(); });
      const auto differs = [&](const Kernel* kernel) {
        return kernel->bytes_hash != group.kernels[0]->bytes_hash;
      };
      if (std::none_of(group.kernels.begin(), group.kernels.end(), differs)) continue;
      for (const Kernel* kernel : group.kernels) wanted[kernel->module].insert(kernel->name);
    }
  }
  return wanted;
}

// Leaves the listing in the run folder, and returns the kernels with only their `name`, `sass` and
// `sass_hash`.
std::vector<Kernel> disassemble_module(const Path& nvdisasm, const Path& run_folder,
                                       const std::string& module, const Strings& names) {
  const std::string key =
      Hasher().add(module, names).add(CUBENCH_VERSION, "").add_identity(nvdisasm).digest();
  std::optional<CacheEntry> entry = read_cached<CacheEntry>(Cache::module_file(key, ".json"));
  std::optional<std::string> text = read_if_present(Cache::module_file(key, ".sass"));
  if (!entry || !text) {
    text = disassemble(nvdisasm, Cache::module_file(module, ".cubin"), names);
    if (!text) return {};
    entry.emplace();
    for (const auto& [name, function] : sass_functions(*text)) {
      Kernel& kernel = entry->compile.kernels.emplace_back();
      kernel.name = name;
      summarize_sass(sass_listing(function), kernel);
    }
    write_file(Cache::module_file(key, ".sass"), *text);
    write_file(Cache::module_file(key, ".json"), as_json(*entry));
  }
  write_file(run_folder / code_file(module, ".sass"), *text);
  return entry->compile.kernels;
}

}  // namespace

void store_code(const BuildJob& job, const std::optional<Path>& nvdisasm) {
  std::map<std::string, std::map<std::string, std::vector<Kernel*>>> by_module;
  for (Build& build : job.run.builds) {
    for (Compile& compile : build.compiles) {
      for (Kernel& kernel : compile.kernels) by_module[kernel.module][kernel.name].push_back(&kernel);
    }
  }
  Strings modules;
  for (const auto& [module, kernels] : by_module) modules.push_back(module);
  auto wanted = differing_kernels(job.run);
  if (!nvdisasm && !std::exchange(wanted, {}).empty()) {
    job.run.plan.notes.emplace_back(
        "There is no disassembler, so diffs and the widths of accesses are the PTX's; `cubench toolchains "
        "install nvdisasm-13` adds one.");
  }
  Progress progress("inspecting", modules.size());
  parallel_for(modules.size(), job.options.jobs, [&](size_t i) {
    const std::string& module = modules[i];
    for (const char* extension : {".cubin", ".ptx"}) {
      const Path file = Cache::module_file(module, extension);
      if (is_file(file)) copy_whole(file, job.run.folder / code_file(module, extension));
    }
    if (const auto names = wanted.find(module); names != wanted.end()) {
      for (const Kernel& read : disassemble_module(*nvdisasm, job.run.folder, module,
                                                   {names->second.begin(), names->second.end()})) {
        for (Kernel* kernel : by_module.at(module)[read.name]) {
          kernel->sass = read.sass;
          kernel->sass_hash = read.sass_hash;
        }
      }
    }
    progress.step("");
  });
}

}  // namespace cubench
