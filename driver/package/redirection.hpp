// Tells the library in redirect/ where a process's paths are to lead, and has it loaded into that process.
#pragma once

#include "base/places.hpp"

namespace cubench {

struct Redirection {
  using Copies = std::vector<std::pair<Path, Path>>;  // the user's real path, and its copy's

  Copies replaced{};           // nothing of the original is seen
  Copies preferred{};          // what the copy lacks is read from the original
  Copies overlaid{};           // the same, for an original of which the copy has only a few files
  std::vector<Path> spared{};  // left alone, though they may lie within those
  std::vector<Path> system{};  // likewise, and with no link that leads into those
  std::vector<Path> shared{};  // data that a write must first copy

  // Writes the rules to `file`. `library` has a name that LD_PRELOAD can hold.
  void apply(const Path& library, const Path& file, Environment& environment) const;
  // From the environment of a process that it was applied to.
  static Redirection current();
};

void add_preload(Environment& environment, const std::string& library);

}  // namespace cubench
