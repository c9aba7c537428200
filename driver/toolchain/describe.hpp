// Asks a tool what it is. Answers are cached until one of the tool's files changes.
#pragma once

#include "model/toolchain.hpp"
#include "toolchain/environment.hpp"

namespace cubench {

// Nothing if it is not a family's compiler, g++ or ptxas, or does not run.
std::optional<Tool> describe_tool(const Path& program);
std::optional<Toolkit> describe_toolkit(const Path& nvcc);

// All that a tool prints for one question.
std::string ask_tool(const Strings& words, Environment environment = build_environment());

// From what `nvcc --dryrun` prints when PATH is `path` and LD_LIBRARY_PATH is not set.
Toolkit parse_dry_run(std::string_view output, const std::string& path);

}  // namespace cubench
