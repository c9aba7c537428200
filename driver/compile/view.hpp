// A view is a folder that looks like a CUDA toolkit, and whose compilers are links to cubench. A project is
// built against one; wrapper.hpp carries out the calls that arrive there.
#pragma once

#include "model/cache_entry.hpp"
#include "model/toolchain.hpp"

namespace cubench {

struct View {
  Path folder;
  Toolchain toolchain;
  Strings flags;  // the benchmark's, added to every compile
  // Whether the variant's own compiler takes the host code too; else its host compiler does.
  bool host_is_compared = false;
  // While configuring, calls go straight to the toolkit's nvcc and nothing is recorded, so CMake always
  // believes that it has nvcc.
  bool configuring = false;
};

// The names under which cubench stands in for host compilers.
const Strings& host_compiler_names();
constexpr const char* kShellName = "cubench-shell";

// An nvcc that is called behind the view's back fails, and names this option.
constexpr std::string_view kBypassMark = "--this-nvcc-is-not-the-variants-compiler";

void make_view(const View& view);
// The environment in which a build goes through the view.
Environment view_environment(const View& view);
// The view of the build that started this process.
View current_view();

// Points a shell command's own paths of nvcc and of CUDA at the view.
std::string redirected(const std::string& command, const Path& view);
// Points a shell command's paths in the folder `from` at `to`, but for those in one of `spared`.
std::string moved(const std::string& command, const Path& from, const Path& to, const Strings& spared);
// A compiler's arguments, with the view's headers and runtime ahead of any other toolkit's that they name.
// That toolkit's folders stay, because they may hold other packages too.
Strings with_own_toolkit(const Strings& arguments, const Path& view);

void record_call(const View& view, WrappedCall call, const Path& output);
// In the order in which they ended.
std::vector<WrappedCall> recorded_calls(const Path& view);
// The GPU code that those calls made, as gpu_code_in gives it.
Strings recorded_gpu_code(const Path& view);

}  // namespace cubench
