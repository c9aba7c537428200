// Compiles and links that need not be done again. Several runs may share it: every file is written whole.
#pragma once

#include <mutex>
#include <unordered_map>

#include <unordered_set>
#include "base/files.hpp"
#include "model/cache_entry.hpp"

namespace cubench {

// One for each run: it reads a header once however many sources include it.
class Cache {
 public:
  Cache();

  // The entry, if nothing that it read has changed or is now hidden by another file. Its output is copied to
  // `output`.
  std::optional<CacheEntry> find(const std::string& key, const Path& output);
  // Stops the run if an input changed after it began, since the variants may then have built different code.
  void store(const std::string& key, CacheEntry entry, const Path& output);

  // Keeps the .ptx and .cubin of a ptxas run, and gives its code.
  static ObjectCode keep_module(const Path& stem);
  static Path module_file(const std::string& module, const char* extension);

 private:
  struct Input {
    std::string hash;
    Strings looked_for;  // names in its __has_include tests
    bool has_unlisted_inputs = false;
  };

  struct Listing {
    std::string real_path;
    Strings names;
    std::unordered_set<std::string> folders;  // among them
  };

  bool has_unlisted_inputs(const CacheEntry& entry);
  std::string fingerprint(const CacheEntry& entry);
  const Input& input(const std::string& path);
  const Listing& listing_of(const std::string& folder);

  timespec began_{};
  std::mutex mutex_;
  std::unordered_map<std::string, Input> inputs_;
  std::unordered_map<std::string, Listing> listings_;
};

}  // namespace cubench
