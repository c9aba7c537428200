// A variant's flags, as they are taken in and as the run records them.
#pragma once

#include "model/toolchain.hpp"

namespace cubench {

// Takes the host compiler out of the flags, and pins their relative paths, since compilers run elsewhere.
void settle_flags(VariantSpec& spec);

// Whether a variable of a variant's `env` gives the compiler flags. Reports and bundles show no other's
// value.
inline bool holds_flags(const std::string& variable) {
  return variable.ends_with("_FLAGS");
}

// With the versions of its parts, its default flags, and where it is not like for like.
Variant describe_variant(const Toolchain& toolchain);

}  // namespace cubench
