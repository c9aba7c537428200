// Lists what a build got wrong, with the causes and fixes that toolchains/porting.toml knows.
#pragma once

#include "model/build.hpp"

namespace cubench {

// The distinct errors in what a compiler or a linker printed, in the order first seen.
std::vector<Diagnostic> diagnostics_in(std::string_view printed);

// Gives a failed compile at least one diagnostic, and each its cause and fix where they are known.
void explain_failure(Compile& compile);

}  // namespace cubench
