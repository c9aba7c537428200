// Private copies of a user's project, so that building never writes to it.
#pragma once

#include "model/plan.hpp"

namespace cubench {

// Copies a file or a folder. Links that lead out of it become copies; version control, run folders and
// CMake's build folders stay behind, and so does GPU code that was built earlier.
void copy_tree(const Path& from, const Path& to);

// A project with what it refers to beside itself, such as ../common.
struct ProjectTree {
  Path root;                // the folder that holds all the parts
  Path project;             // relative to the root
  std::vector<Path> parts;  // likewise
  unsigned sources = 0;     // how many files there are to compile
};

ProjectTree survey_project(const Benchmark& benchmark);

// Returns the project's folder in the copy.
Path copy_project(const ProjectTree& tree, const Path& to);

// Every regular file below `folder`, without following links.
std::vector<Path> files_below(const Path& folder);

[[nodiscard]] bool holds_gpu_code(const Path& file);

// The files to compile below `folder`, without those that a copy would leave behind.
std::vector<Path> project_sources(const Path& folder);

}  // namespace cubench
