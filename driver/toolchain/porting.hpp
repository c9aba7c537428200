// Lists what a build got wrong, with the causes and fixes that toolchains/porting.toml knows.
#pragma once

#include "base/files.hpp"
#include "model/build.hpp"

namespace cubench {

// The distinct errors in what a compiler or a linker printed, in the order first seen.
std::vector<Diagnostic> diagnostics_in(std::string_view printed);

// Code that asks for __NVCC__ fails under another compiler in any number of ways. If one of `files`, other
// than the toolkit's and the system's, does so, that becomes the likely cause of each of the errors.
void suspect_nvcc_macro(const Strings& files, const Path& folder, const Path& toolkit,
                        std::vector<Diagnostic>& errors);

// Gives a failed compile at least one diagnostic, and each its cause and fix where they are known.
void explain_failure(Compile& compile);

}  // namespace cubench
