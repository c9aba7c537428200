// From a request to a plan, with the toolchains that will build it.
#pragma once

#include "config/config.hpp"
#include "toolchain/discover.hpp"

namespace cubench {

struct Planned {
  Plan plan;
  std::vector<Toolchain> toolchains;  // by variant
  Inventory inventory;
};

// Checks all that can be checked before anything is written, and fetches what git supplies. With no
// architecture, it is that of this host's GPU, else sm_90.
Planned make_plan(Config config);

// The commands that building would run, for --dry-run.
std::string describe_plan(const Planned& planned);

}  // namespace cubench
