// The commands with which each build system builds a project's copy against a shim toolkit.
#pragma once

#include "project/shim_toolkit.hpp"
#include "project/tree.hpp"

namespace cubench {

struct BuildSteps {
  Strings configure{};  // empty for a system that has no such step
  Strings build{};
  Environment environment{};
};

BuildSteps build_steps(const Benchmark& benchmark, const ProjectTree& tree, const ShimToolkit& toolkit,
                       unsigned jobs);

// Where those run, and then the program: the project's folder, or a new one in it.
Path build_folder(const Benchmark& benchmark, const Path& project);

// Such as "make", or the user's own command.
std::string build_tool(const Benchmark& benchmark);

}  // namespace cubench
