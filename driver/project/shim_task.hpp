// Carries out one compile of a project's build: from the cache, or abreast of the other variants' builds.
#pragma once

#include "compile/task.hpp"
#include "project/shim_toolkit.hpp"

namespace cubench {

CacheScope cache_scope(const ShimToolkit& shim);

// A task without a key is not cached.
void run_shim_task(const ShimToolkit& shim, Task& task);

// The copy is built once, so the rule that a build asks for needs no more than the source.
void write_dependency_rule(const Path& file, const std::string& target, const std::string& source);

}  // namespace cubench
