// Finds what belongs to a project: its folder, and what its files name beside it, such as ../common.
#pragma once

#include <set>

#include "model/plan.hpp"

namespace cubench {

struct ProjectTree {
  Path root;                    // the real folder that holds all the parts
  Path project;                 // relative to the root, and never the root itself
  std::vector<Path> parts;      // likewise
  std::map<Path, Path> inputs;  // likewise: the parts that are copied as they are, each with its original
  std::vector<Path> files;      // of all the parts, by their full paths

  std::vector<Path>
      surroundings;        // the user's folders around the parts, where a build may read but not write
  std::set<Path> ignored;  // by git: files, and folders as a whole
  std::vector<Path> gpu_libraries;             // that stay behind
  unsigned sources = 0;                        // how many files there are to compile
  fs::perms usual_permissions = fs::no_perms;  // of its build file

  [[nodiscard]] bool is_ignored(const Path& file) const;
};

ProjectTree survey_project(const Benchmark& benchmark);

// The files below `folder`, without those that no copy takes.
std::vector<Path> project_files(const Path& folder);
[[nodiscard]] bool is_header(const Path& file);
// A Makefile or its kin, or what they include or run.
[[nodiscard]] bool is_build_file(const Path& file);
[[nodiscard]] bool is_library(const Path& file);
[[nodiscard]] bool holds_gpu_code(const Path& file);

}  // namespace cubench
