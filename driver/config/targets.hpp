// From the TARGET arguments to benchmarks.
#pragma once

#include "config/config.hpp"

namespace cubench {

std::vector<Benchmark> built_in_benchmarks();

// With no target: ./cubench.toml if there is one, else the default suite. One of the TOML files may give
// variants and settings. A missing source, or two benchmarks of one name, is bad input.
// With `command`, a folder needs no build file: that builds it.
Config resolve_targets(const Strings& targets, const std::string& command = "");

// Where the benchmark's relative paths start, on this machine. Not for one that git supplies.
Path source_folder(const Benchmark& benchmark);

// Checks that the files which `benchmark` names are in `folder`, and expands wildcards among its sources.
void find_files(Benchmark& benchmark, const Path& folder);

// The files that `name`, which may hold wildcards, means in `folder`, spelt as it spells them.
Strings files_matching(const std::string& name, const Path& folder);

// One of its `inputs`. A revision that lacks it gets the working tree's.
Path input_path(const Benchmark& benchmark, const std::string& input);

// What a built-in benchmark's cases.txt lists: NAME, or NAME, a tab and "full".
Strings listed_cases(const Benchmark& benchmark);

// Compilers and toolkits that the user's toolchains.toml names.
std::vector<Path> configured_toolchain_paths();

// The project that `folder` holds, by its build file.
std::optional<Benchmark> project_in(const Path& folder);

// The build files in `folder` that a project is known by, the one that is taken first.
Strings build_files_in(const Path& folder);

// Whether its name ends as a CUDA, C or C++ source's does.
bool is_source(const Path& file);

}  // namespace cubench
