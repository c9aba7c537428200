// Compiles and links that need not be done again. Several runs may share it: every file is written whole.
#pragma once

#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "base/files.hpp"
#include "compile/relocation.hpp"
#include "model/cache_entry.hpp"

namespace cubench {

// One for each run: it reads a header once however many sources include it.
class Cache {
 public:
  explicit Cache(Relocation relocation = {});

  // The entry, if nothing that it read has changed or is now hidden by another file. Its output is copied to
  // `output`.
  std::optional<CacheEntry> find(const std::string& key, const Path& output);
  // Returns the compile's identity, or "" if it cannot be kept. A key has an entry for each state of its
  // inputs.
  std::string store(const std::string& key, CacheEntry entry, const Path& output);
  // An input that has changed since this Cache was made, so that variants may have built different code.
  [[nodiscard]] std::optional<std::string> changed_input(const Strings& inputs) const;
  // Adds a later round to the entry of that identity, if it is still that batch's.
  static void add_sample(const std::string& identity, const std::string& batch, const CompileSample& sample);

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

  bool has_unlisted_inputs(const Strings& inputs);
  std::string fingerprint(const CacheEntry& entry);
  const Input& input(const std::string& path);
  const Listing& listing_of(const std::string& folder);

  [[nodiscard]] bool is_since_start(const timespec& time) const;

  Relocation relocation_;
  timespec began_{};
  std::mutex mutex_;
  std::unordered_map<std::string, Input> inputs_;
  std::unordered_map<std::string, Listing> listings_;
};

}  // namespace cubench
