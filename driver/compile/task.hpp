// One compile or link: looked for in the cache, else run and stored.
#pragma once

#include <functional>

#include "base/progress.hpp"
#include "compile/job.hpp"
#include "toolchain/invoke.hpp"

namespace cubench {

struct Task {
  std::string key;
  std::string label;  // for progress
  Path output;
  // Writes `output`, using an empty scratch folder.
  std::function<Invocation(const Path& scratch)> invoke;
  Strings search_folders;

  CacheEntry result;
  std::string log;
  Recipe recipe;  // if it ran

  [[nodiscard]] bool ok() const { return result.compile.error.empty(); }
};

// The same source, or link, under each variant. They run one after another.
using TaskGroup = std::vector<Task*>;

Path harness_folder();
// As Compile::used_flags holds them. The harness's include folder, which every source gets, is left out.
Strings shown_flags(const Flags& flags);

// Where a task's result belongs in the cache.
struct CacheScope {
  size_t copy = 0;  // tells apart variants that are otherwise the same
  Relocation relocation{};
};

// Its output is `request.object`.
Task compile_task(const Toolchain& toolchain, CompileRequest request, const Limits& limits,
                  const CacheScope& scope = {});
// Only a key and search folders, for a compile whose `words` are gcc's. The caller says how to invoke it.
Task host_compile_task(const Toolchain& toolchain, const Strings& words, const Path& folder,
                       const CacheScope& scope);
Task link_task(const Toolchain& toolchain, const Flags& flags, const Path& folder, const Limits& limits,
               const Path& output, size_t copy = 0);

// False if the cache lacks it, or has fewer than `rounds` samples from an earlier batch than `batch`.
bool take_from_cache(Cache& cache, Task& task, int rounds, const std::string& batch);
// Fills in the result. Its modules must still be there.
void take_invocation(Task& task, Invocation invocation, const std::string& batch);
void store_in_cache(Cache& cache, Task& task);

// Gives each task its first sample, or those that the cache has. One that has already failed is not run.
void run_tasks(const BuildJob& job, const std::vector<TaskGroup>& groups, const std::string& activity);

}  // namespace cubench
