// Stands in for nvcc, the host compilers and make's shell while a project builds.
//
// A view is a folder that looks like a CUDA toolkit, and whose compilers are links to cubench. Each call is
// carried out with the variant's toolchain and recorded.
#pragma once

#include "model/cache_entry.hpp"
#include "model/toolchain.hpp"

namespace cubench {

// With `host_is_compared`, the variant's own compiler takes the host code too; else its host compiler does.
// `flags` are the benchmark's, added to every CUDA command.
void make_view(const Path& view, const Toolchain& toolchain, const Strings& flags, bool host_is_compared);

// The environment in which a build goes through the view. While `configuring`, calls go straight to the
// toolkit's nvcc and nothing is recorded, so CMake always believes that it has nvcc.
Environment view_environment(const Path& view, const Toolchain& toolchain, bool configuring);

std::vector<WrappedCall> recorded_calls(const Path& view);

// An nvcc that is called behind the view's back fails, and names this option.
constexpr std::string_view kBypassMark = "--this-nvcc-is-not-the-variants-compiler";

// Points a shell command's own paths of nvcc and of CUDA at the view.
std::string redirected(const std::string& command, const Path& view);

// The program's job when it is called by one of the view's names: the exit status, or nothing for another
// name.
std::optional<int> stand_in_for_tool(const std::string& name, const Strings& arguments);

}  // namespace cubench
