#include "compile/cache.hpp"

#include <sys/stat.h>

#include <unordered_set>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "inspect/includes.hpp"
#include "inspect/module.hpp"
#include "store/json.hpp"

namespace cubench {
namespace {

Path entry_file(const std::string& key, const char* extension) {
  return cache_folder() / "builds" / (key + extension);
}

}  // namespace

Cache::Cache() {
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
  for (const std::string& path : entry.inputs) {
    const Input& read = input(path);
    hasher.add(path, read.hash);
    for (std::string& name : split(path + "/" + join(read.looked_for, "/"), '/'))
      names.insert(std::move(name));
    // The linker prefers libx.so to libx.a.
    if (path.ends_with(".a") || path.ends_with(".so")) {
      for (const char* extension : {".a", ".so"}) names.insert(Path(path).stem().string() + extension);
    }
  }
  std::unordered_set<std::string> visited;
  for (Strings pending = entry.search_folders; !pending.empty();) {
    const std::string folder = std::move(pending.back());
    pending.pop_back();
    const Listing& listing = listing_of(folder);
    if (!visited.insert(listing.real_path).second) continue;
    for (const std::string& name : listing.names) {
      if (!names.contains(name)) continue;
      std::string path = folder + "/" + name;
      if (listing.folders.contains(name)) {
        pending.push_back(std::move(path));
      } else {
        hasher.add("reachable", path);
      }
    }
  }
  return hasher.digest();
}

std::optional<CacheEntry> Cache::find(const std::string& key, const Path& output) {
  std::optional<CacheEntry> entry = read_cached<CacheEntry>(entry_file(key, ".json"));
  if (!entry || entry->inputs_hash != fingerprint(*entry)) return std::nullopt;
  for (const CompiledKernel& compiled : entry->compile.code.kernels) {
    const Kernel& kernel = compiled.kernel;
    if (&compiled != entry->compile.code.kernels.data() && (&compiled - 1)->kernel.module == kernel.module)
      continue;
    const bool has_cubin = kernel.is_ptx_only() || is_file(module_file(kernel.module, ".cubin"));
    if (!has_cubin || !is_file(module_file(kernel.module, ".ptx"))) return std::nullopt;
  }
  // The copy is checked, since another run may replace the original at any time.
  if (!is_file(entry_file(key, ".out"))) return std::nullopt;
  copy_whole(entry_file(key, ".out"), output);
  if (hash_of_file(output) != entry->output_hash) return std::nullopt;
  entry->compile.cached = true;
  return entry;
}

void Cache::store(const std::string& key, CacheEntry entry, const Path& output) {
  entry.inputs_hash = fingerprint(entry);
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  const auto order = [](const timespec& time) { return std::pair(time.tv_sec, time.tv_nsec); };
  // A time in the future comes from another machine's clock, not from an edit.
  const auto during_build = [&](const timespec& time) {
    return order(time) > order(began_) && order(time) <= order(now);
  };
  bool touched = false;
  for (const std::string& path : entry.inputs) {
    struct stat status{};
    stat(path.c_str(), &status);
    touched = touched || during_build(status.st_ctim);
    if (during_build(status.st_mtim)) {
      cannot_finish("{} changed during the build, so the variants may differ in their source; run again",
                    path);
    }
  }
  if (touched) return;  // perhaps only linked to, or perhaps replaced by an older file
  if (has_unlisted_inputs(entry)) return;
  entry.output_hash = hash_of_file(output);
  copy_whole(output, entry_file(key, ".out"));
  write_file(entry_file(key, ".json"), as_json(entry));
}

bool Cache::has_unlisted_inputs(const CacheEntry& entry) {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(entry.inputs,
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
