// Finds the toolchain, or the flags, at which a rule trips.
#pragma once

#include "base/error.hpp"
#include "pipeline/building.hpp"

namespace cubench {

struct Bisection {
  std::string text;
  Exit status;  // `fine` if the culprit was found
};

// With several variants: the first that trips the config's rules against the first that builds. With one:
// those of its flags that trip them against none, and of which none can be left out.
Bisection bisect(const Config& config, const BuildOptions& options);

}  // namespace cubench
