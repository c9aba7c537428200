#include "compile/cache.hpp"

#include <sys/stat.h>

#include <unordered_set>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "inspect/includes.hpp"
#include "inspect/module.hpp"
#include "store/cache_folder.hpp"
#include "store/json.hpp"

namespace cubench {
namespace {

Path entry_file(const std::string& identity, const char* extension) {
  return cache_folder() / "builds" / (identity + extension);
}

// The identities of a key's newest entries.
Strings entries_of(const std::string& key) {
  constexpr size_t kMostTried = 8;
  std::multimap<std::time_t, std::string, std::greater<>> by_age;
  for (const Path& file : list_folder(entry_file(key, ""))) {
    boost::system::error_code error;
    if (file.extension() == ".json")
      by_age.emplace(fs::last_write_time(file, error), key + "/" + file.stem().string());
  }
  Strings identities;
  for (const auto& [time, identity] : by_age) {
    if (identities.size() < kMostTried) identities.push_back(identity);
  }
  return identities;
}

struct stat status_of(const std::string& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return status;
}

bool has_modules(const ObjectCode& code) {
  std::string checked;
  for (const CompiledKernel& compiled : code.kernels) {
    const Kernel& kernel = compiled.kernel;
    if (std::exchange(checked, kernel.module) == kernel.module) continue;
    const bool has_cubin = kernel.is_ptx_only() || is_file(Cache::module_file(kernel.module, ".cubin"));
    if (!has_cubin || !is_file(Cache::module_file(kernel.module, ".ptx"))) return false;
    for (const char* extension : {".ptx", ".cubin"}) mark_used(Cache::module_file(kernel.module, extension));
  }
  return true;
}

}  // namespace

Cache::Cache(Relocation relocation) : relocation_(std::move(relocation)) {
  clock_gettime(CLOCK_REALTIME, &began_);
}

const Cache::Input& Cache::input(const std::string& path) {
  const auto [entry, added] = inputs_.try_emplace(path);
  if (!added) return entry->second;
  constexpr size_t kLargestSource = 256 * kMebibyte;
  Input& read = entry->second;
  const bool may_be_source = is_file(path) && fs::file_size(path) <= kLargestSource &&
                             !path.ends_with(".a") && !contains(path, ".so");
  const std::optional<std::string> content = may_be_source ? read_if_present(path) : std::nullopt;
  read.hash = content ? hash_of(*content) : hash_of_file(path);
  if (!content) return read;
  for (const Include& include :
       contains(*content, "__has_include") ? includes_in(*content) : std::vector<Include>{}) {
    if (include.is_tested) read.looked_for.push_back(include.name);
  }
  // The assembler reads these files, and tells nobody. Macros can put their names together.
  read.has_unlisted_inputs = contains(*content, ".incbin") || contains(*content, ".include \\\"");
  return entry->second;
}

const Cache::Listing& Cache::listing_of(const std::string& folder) {
  const auto [entry, added] = listings_.try_emplace(folder);
  Listing& listing = entry->second;
  if (!added) return listing;
  listing.real_path = real_path(folder).string();
  boost::system::error_code error;
  for (fs::directory_iterator each(folder, error), end; !error && each != end; each.increment(error)) {
    boost::system::error_code ignored;
    listing.names.push_back(each->path().filename().string());
    if (fs::is_directory(each->status(ignored))) listing.folders.insert(listing.names.back());
  }
  std::ranges::sort(listing.names);
  return listing;
}

// A new file can take an input's place only if it is reached, from a search folder, by names that occur in
// the input's own path. So those files are listed too.
std::string Cache::fingerprint(const CacheEntry& entry) {
  const std::lock_guard lock(mutex_);
  Hasher hasher;
  std::unordered_set<std::string> names;
  for (const std::string& stored : entry.inputs) {
    const std::string path = relocation_.here(stored);
    const Input& read = input(path);
    hasher.add(stored, read.hash);
    for (std::string& name : split(path + "/" + join(read.looked_for, "/"), '/'))
      names.insert(std::move(name));
    // The linker prefers libx.so to libx.a.
    if (path.ends_with(".a") || path.ends_with(".so")) {
      for (const char* extension : {".a", ".so"}) names.insert(Path(path).stem().string() + extension);
    }
  }
  std::unordered_set<std::string> visited;
  for (Strings pending = entry.search_folders; !pending.empty();) {
    const std::string folder = relocation_.here(pending.back());
    pending.pop_back();
    const Listing& listing = listing_of(folder);
    if (!visited.insert(listing.real_path).second) continue;
    for (const std::string& name : listing.names) {
      if (!names.contains(name)) continue;
      std::string path = folder + "/" + name;
      if (listing.folders.contains(name)) {
        pending.push_back(std::move(path));
      } else {
        hasher.add("reachable", relocation_.portable(path));
      }
    }
  }
  return hasher.digest();
}

std::optional<CacheEntry> Cache::find(const std::string& key, const Path& output) {
  for (const std::string& identity : entries_of(key)) {
    std::optional<CacheEntry> entry = read_cached<CacheEntry>(entry_file(identity, ".json"));
    if (!entry || entry->inputs_hash != fingerprint(*entry)) continue;
    if (!has_modules(entry->compile.code) || !is_file(entry_file(identity, ".out"))) continue;
    // The copy is checked, since another run may replace the original at any time.
    copy_whole(entry_file(identity, ".out"), output);
    if (hash_of_file(output) != entry->output_hash) continue;
    mark_used(entry_file(key, ""));
    entry->compile.identity = identity;
    return entry;
  }
  return std::nullopt;
}

// A time in the future comes from another machine's clock, not from an edit.
bool Cache::is_since_start(const timespec& time) const {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  const auto order = [](const timespec& each) { return std::pair(each.tv_sec, each.tv_nsec); };
  return order(time) > order(began_) && order(time) <= order(now);
}

std::optional<std::string> Cache::changed_input(const Strings& inputs) const {
  for (const std::string& path : inputs) {
    if (is_since_start(status_of(path).st_mtim)) return path;
  }
  return std::nullopt;
}

std::string Cache::store(const std::string& key, CacheEntry entry, const Path& output) {
  const Strings inputs = std::exchange(entry.inputs, relocation_.portable(entry.inputs));
  entry.search_folders = relocation_.portable(entry.search_folders);
  entry.inputs_hash = fingerprint(entry);
  // Perhaps only linked to, or perhaps replaced by an older file.
  const auto is_touched = [&](const std::string& path) { return is_since_start(status_of(path).st_ctim); };
  if (std::ranges::any_of(inputs, is_touched) || has_unlisted_inputs(inputs)) return "";
  std::string identity = key + "/" + entry.inputs_hash;
  entry.output_hash = hash_of_file(output);
  copy_whole(output, entry_file(identity, ".out"));
  write_file(entry_file(identity, ".json"), as_json(entry));
  return identity;
}

void Cache::add_sample(const std::string& identity, const std::string& batch, const CompileSample& sample) {
  std::optional<CacheEntry> entry = read_cached<CacheEntry>(entry_file(identity, ".json"));
  if (!entry || entry->compile.batch != batch) return;
  entry->compile.samples.push_back(sample);
  write_file(entry_file(identity, ".json"), as_json(*entry));
}

bool Cache::has_unlisted_inputs(const Strings& inputs) {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(inputs,
                             [&](const std::string& path) { return input(path).has_unlisted_inputs; });
}

Path Cache::module_file(const std::string& module, const char* extension) {
  return cache_folder() / "code" / (module + extension);
}

ObjectCode Cache::keep_module(const Path& stem) {
  ObjectCode code = inspect_module(stem);
  for (const char* extension : {".ptx", ".cubin"}) {
    const Path file = stem.string() + extension;
    if (!code.kernels.empty() && is_file(file))
      copy_whole(file, module_file(code.kernels[0].kernel.module, extension));
  }
  return code;
}

}  // namespace cubench
