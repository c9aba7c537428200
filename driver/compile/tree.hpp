// Private copies of a user's project, so that building never writes to it.
#pragma once

#include "model/plan.hpp"

namespace cubench {

// Copies a file or a folder. Links that lead out of it become copies; version control, run folders and
// CMake's build folders stay behind.
void copy_tree(const Path& from, const Path& to);

// A project with what it refers to beside itself, such as ../common.
struct ProjectTree {
  Path root;                        // the folder that holds all the parts, and all that the build may write
  Path project;                     // relative to the root, and never the root itself
  std::vector<Path> parts;          // likewise
  std::vector<Path> inputs;         // likewise: the parts that are copied as they are
  std::vector<Path> gpu_libraries;  // that stay behind
  unsigned sources = 0;             // how many files there are to compile
};

ProjectTree survey_project(const Benchmark& benchmark);

// GPU code that was built earlier stays behind, and other products are dated so that make builds them again.
// Returns the project's folder in the copy.
Path copy_project(const ProjectTree& tree, const Path& to);

// Every regular file below `folder`, without following links.
std::vector<Path> files_below(const Path& folder);

// The fat binaries of an object, a program or a shared library; "" for any other file.
std::string gpu_code_in(const Path& file);

// The files below `folder`, without those that no copy takes.
std::vector<Path> project_files(const Path& folder);

[[nodiscard]] bool is_header(const Path& file);

}  // namespace cubench
