// From the TARGET arguments to benchmarks.
#pragma once

#include "config/config.hpp"

namespace cubench {

std::vector<Benchmark> built_in_benchmarks();

// With no target: ./cubench.toml if there is one, else the default suite. One of the TOML files may give
// variants and settings. A missing source, or two benchmarks of one name, is bad input.
Config resolve_targets(const Strings& targets);

// Where the benchmark's relative paths start, on this machine. Not for one that git supplies.
Path source_folder(const Benchmark& benchmark);

// Checks that the files which `benchmark` names are in `folder`, and expands wildcards among its sources.
void find_files(Benchmark& benchmark, const Path& folder);

// What a built-in benchmark's cases.txt lists: NAME, or NAME, a tab and "full".
Strings listed_cases(const Benchmark& benchmark);

// Compilers and toolkits that the user's toolchains.toml names.
std::vector<Path> configured_toolchain_paths();

// The Make or CMake project that `folder` holds.
std::optional<Benchmark> project_in(const Path& folder);

// Whether its name ends as a CUDA, C or C++ source's does.
bool is_source(const Path& file);

}  // namespace cubench
