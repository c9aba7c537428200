// Puts users' files into a run folder: never with wider permissions than they had, and large ones only once.
#pragma once

#include <map>
#include <mutex>

#include "base/files.hpp"

namespace cubench {

// From this size on, a file is kept once for all variants.
constexpr size_t kLargeFile = kMebibyte;

// Version control, CMake's build folders, runs and the cache are part of no copy.
bool stays_behind(const Path& path);
// Every regular file below `folder`, without following links.
std::vector<Path> files_below(const Path& folder);

// Those, and the links to files.
std::vector<Path> files_and_links_below(const Path& folder);

// Gives `copy` the permissions of `original`, less those that a folder above the original withholds.
void match_permissions(const Path& original, const Path& copy);

// The run's data/ folder. Any number of threads may use it.
class SharedData {
 public:
  explicit SharedData(const Path& run_folder);

  // Makes `place`, which is in the run folder, a link to the one copy of `original`. That may be `place`
  // itself.
  void link(const Path& original, const Path& place);

  // Copies a file or a folder, and links its large files. Returns whether it had any.
  bool copy_input(const Path& from, const Path& to);

 private:
  Path folder_;
  std::mutex mutex_;
  std::map<std::string, Path> copies_;  // by the identity of the original
};

// Of a file's content; a link into data/ says that by its target's name.
std::string hash_of_data(const Path& file);

}  // namespace cubench
