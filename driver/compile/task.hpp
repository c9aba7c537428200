// One compile or link: looked for in the cache, else run for some rounds and stored.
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
  // Writes the given output, using an empty scratch folder.
  std::function<Invocation(const Path& output, const Path& scratch)> invoke;
  Strings search_folders;

  CacheEntry result;
  std::string log;

  [[nodiscard]] bool ok() const { return result.compile.error.empty(); }
};

// The same source, or link, under each variant. Their rounds are interleaved.
using TaskGroup = std::vector<Task*>;

Path harness_folder();
// As Compile::used_flags holds them. The harness's include folder, which every source gets, is left out.
Strings shown_flags(const Flags& flags);

// `request.object` is ignored. `copy` tells apart variants that are otherwise the same.
Task compile_task(const Toolchain& toolchain, CompileRequest request, const Limits& limits,
                  const Path& output, size_t copy = 0);
Task link_task(const Toolchain& toolchain, const Flags& flags, const Path& folder, const Limits& limits,
               const Path& output, size_t copy = 0);

// Gives each task `rounds` samples. One that has failed, or is in the cache with as many, is not run; one
// that already has samples from this batch gets the rest.
void run_tasks(const BuildJob& job, const std::vector<TaskGroup>& groups, int rounds,
               const std::string& activity);

}  // namespace cubench
