// Installs compilers from conda-forge into the user's cache.
#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

namespace cubench {

// Each name is nvcc-VERSION (cuda-VERSION is the same), clang-VERSION, or a pair joined by a plus.
void install_toolchains(const Strings& names);

}  // namespace cubench
