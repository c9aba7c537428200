// Records of one compile or link that pass between processes, and are in no run folder.
#pragma once

#include "model/build.hpp"

namespace cubench {

struct CacheEntry {
  Compile compile;
  Strings inputs;  // every file that was read
  Strings search_folders;
  std::string inputs_hash;  // of their content, and of the files that could shadow them
  std::string output_hash;

  bool operator==(const CacheEntry&) const = default;
};

// One call of a compiler that a project's build made.
struct RecordedCall {
  Compile compile;  // with code only if it is a device link
  Strings modules;  // as in Module::stem
  std::string output;
  bool is_cuda = false;

  bool operator==(const RecordedCall&) const = default;
};

}  // namespace cubench
