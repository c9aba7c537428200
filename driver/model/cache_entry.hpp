// Records of one compile or link that pass between processes, and are in no run folder.
#pragma once

#include "model/build.hpp"
#include "model/toolchain.hpp"

namespace cubench {

struct CacheEntry {
  Compile compile;
  Strings inputs;  // every file that was read
  Strings search_folders;
  std::string inputs_hash;  // of their content, and of the files that could shadow them
  std::string output_hash;

  bool operator==(const CacheEntry&) const = default;
};

// What it takes to time a compile or a link again.
struct Recipe {
  enum class Kind { compile, host_compile, link };

  Kind kind = Kind::compile;
  Toolchain toolchain{};
  std::vector<Strings> commands{};  // none if it cannot be repeated
  std::string folder{};
  std::string output{};       // a word of the commands, or the start of one
  std::string cache_entry{};  // that holds its samples, as in Compile::identity

  bool operator==(const Recipe&) const = default;
};
constexpr std::array<std::string_view, 3> names_of(Recipe::Kind /*tag*/) {
  return {"compile", "host_compile", "link"};
}

// What each call of a compiler must know of the project's build that it is part of.
struct ShimSession {
  std::string batch{};  // as in Compile
  std::string cache{};  // its folder; the build does not pass on the variables that name it
  bool use_cache = true;
  int rounds = 1;     // that an entry of the cache must have
  size_t copy = 0;    // as in CacheScope
  std::string top{};  // of the project's copy
  std::string project{};
  std::string run_folder{};  // where its program will run
  std::string lockstep{};    // the folder in which the variants' builds meet
  size_t variant = 0;
  unsigned jobs = 1;  // of all those builds together

  bool operator==(const ShimSession&) const = default;
};

// One call of a compiler that a project's build made.
struct RecordedCall {
  Compile compile;
  Recipe recipe;
  std::string output;
  std::string gpu_code_file;  // holds the GPU code of its output, if that has any
  bool is_cuda = false;

  bool operator==(const RecordedCall&) const = default;
};

}  // namespace cubench
