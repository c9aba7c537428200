// A shim toolkit is a folder that looks like a CUDA toolkit, and whose compilers are links to cubench. A
// project is built against one; compiler_shim.hpp carries out the calls that arrive there, and records them
// in it.
#pragma once

#include "base/places.hpp"
#include "model/cache_entry.hpp"
#include "model/toolchain.hpp"

namespace cubench {

// What a build calls for GPU code. Whichever compiler the variant has answers to it.
constexpr const char* kGpuCompilerName = "nvcc";

struct ShimToolkit {
  Path folder;
  Toolchain toolchain;
  Strings flags;  // the benchmark's, added to every compile
  ShimSession session{};
  // Whether the variant's own compiler takes the host code too; else its host compiler does.
  bool host_is_compared = false;
  // While a build system tries the compilers out, calls go straight to the toolkit's nvcc and nothing is
  // recorded, so that it always believes that it has nvcc.
  bool configuring = false;
};

// The names in its bin/ under which cubench stands in for host compilers.
const Strings& host_compiler_names();
// Those in its shims/, where the library in redirect/ sends a call, with the path that was meant first.
const Strings& named_host_compilers();
constexpr const char* kConfineName = "cubench-confine";

void make_shim_toolkit(const ShimToolkit& shim);
// The environment in which a build goes through it.
Environment shim_environment(const ShimToolkit& shim);
// The one of the build that started this process; nothing outside a build. From then on this process and its
// children reach the real compilers.
std::optional<ShimToolkit> enter_shim_toolkit();

// Points an argument's paths in /usr/local/cuda and its kin at the shim toolkit.
std::string redirected(const std::string& argument, const Path& shim);

// A compiler's arguments, with the shim toolkit's headers and runtime ahead of any other toolkit's that they
// name. That toolkit's folders stay, because they may hold other packages too.
Strings with_own_toolkit(const Strings& arguments, const Path& shim);

// Makes __FILE__ lead from where the program runs to the copy, wherever that is. Without these options, a
// compile that names the copy by its full path would serve no other copy.
Strings prefix_maps(const ShimToolkit& shim, const Strings& arguments);

void record_call(const ShimToolkit& shim, RecordedCall call, const Path& output);
// In the order in which they ended.
std::vector<RecordedCall> recorded_calls(const Path& shim);
// The GPU code that those calls made, as gpu_code_in gives it.
Strings recorded_gpu_code(const Path& shim);

}  // namespace cubench
