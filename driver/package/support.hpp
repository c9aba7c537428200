// Builds cubench's own libraries that are loaded into other processes: the CUPTI tracer, and the library that
// redirects a project's paths. They are compiled once, into the cache, and travel in the run folder.
#pragma once

#include "toolchain/discover.hpp"

namespace cubench {

// One tracer for every variant, so that all are timed by the same code. Returns why there is none; "" on
// success.
std::string build_tracer(const Path& run_folder, const std::vector<Toolchain>& toolchains,
                         const Inventory& inventory);

// The kernels with which the tracer saves and compares memory. Returns why there are none; "" on success.
std::string build_replay_kernels(const Path& run_folder, const std::vector<Toolchain>& toolchains);

// The toolkit whose CUPTI the tracer takes, of those that have one; null if none will do.
const Toolkit* choose_tracing_toolkit(const std::vector<Toolchain>& toolchains,
                                      const std::vector<Toolkit>& with_cupti);
bool has_cupti(const Toolkit& toolkit);

// Returns its place in the cache.
Path build_redirect_library(const Tool& host);

}  // namespace cubench
