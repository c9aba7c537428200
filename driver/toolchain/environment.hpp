// The environment of builds: only what is allowed, so that nothing changes a build unseen.
#pragma once

#include "model/plan.hpp"

namespace cubench {

// The allowed part of the inherited environment, then the variant's own `pass_env` and `env`.
Environment build_environment(const VariantSpec& spec = {});

// Where PATH has no g++, adds the programs of the conda environment that built cubench, if one did.
void find_own_compiler();

// The inherited variables that would have changed a build, and are left out.
Strings ignored_variables();

}  // namespace cubench
