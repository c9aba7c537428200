// What the cache knows of one compile or link.
#pragma once

#include "model/build.hpp"

namespace cubench {

struct CacheEntry {
  Compile compile;
  Strings inputs;  // every file that was read, by its real path
  Strings search_folders;
  std::string inputs_hash;  // of their content, and of the files that could shadow them
  std::string output_hash;

  bool operator==(const CacheEntry&) const = default;
};

}  // namespace cubench
