// Turns the compiler calls that a project's build made into the run's records.
#pragma once

#include "model/cache_entry.hpp"
#include "project/copy.hpp"

namespace cubench {

// Writes the copy's and the shim toolkit's paths as the user knows them.
class PathNames {
 public:
  PathNames(const ProjectCopy& copy, const Path& shim, Strings secrets)
      : top_(copy.top), project_(copy.project), shim_(shim), secrets_(std::move(secrets)) {}

  [[nodiscard]] std::string in_text(std::string text) const;
  [[nodiscard]] std::string of(const std::string& path) const;
  [[nodiscard]] bool is_in_copy(const Path& path) const { return is_within(path, top_); }

 private:
  Path top_, project_, shim_;
  Strings secrets_;
};

// A source's calls, or all the links.
struct MergedCalls {
  Compile compile;
  std::vector<Recipe> recipes;
  Strings gpu_code_files;  // as in RecordedCall
};

std::vector<MergedCalls> merge_calls(const std::vector<RecordedCall>& calls, const PathNames& names);

}  // namespace cubench
