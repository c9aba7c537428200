#include "compile/cache.hpp"

#include <sys/stat.h>

#include <unordered_set>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "inspect/module.hpp"
#include "store/json.hpp"

namespace cubench {
namespace {

Path entry_file(const std::string& key, const char* extension) {
  return cache_folder() / "builds" / (key + extension);
}

Strings has_include_names(std::string_view text) {
  constexpr std::string_view kTest = "__has_include";
  Strings names;
  for (size_t at = text.find(kTest); at != std::string_view::npos; at = text.find(kTest, at + 1)) {
    const std::string_view call = text.substr(at, std::min(text.find_first_of(")\n", at) - at, size_t{300}));
    const size_t open = call.find_first_of("<\"");
    if (open != std::string_view::npos)
      names.emplace_back(call.substr(open + 1, call.find_last_of(">\"") - open - 1));
  }
  return names;
}

}  // namespace

Cache::Cache() {
  clock_gettime(CLOCK_REALTIME, &began_);
}

const Cache::Input& Cache::input(const std::string& path) {
  const auto [entry, added] = inputs_.try_emplace(path);
  if (!added) return entry->second;
  if (const std::optional<std::string> content = read_if_present(path)) {
    entry->second = {hash_of(*content), has_include_names(*content)};
  }
  return entry->second;
}

const Strings& Cache::names_in(const std::string& folder) {
  const auto [entry, added] = listings_.try_emplace(folder);
  for (const Path& path : added ? list_folder(folder) : std::vector<Path>{}) {
    entry->second.push_back(path.filename().string());
  }
  return entry->second;
}

// A new file can take an input's place only if it is reached, from a search folder, by names that occur in
// the input's own path. So those files are listed too.
std::string Cache::fingerprint(const CacheEntry& entry) {
  constexpr int kDeepest = 4;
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
  std::vector<std::pair<std::string, int>> pending;
  pending.reserve(entry.search_folders.size());
  for (const std::string& folder : entry.search_folders) pending.emplace_back(folder, 0);
  while (!pending.empty()) {
    const auto [folder, depth] = pending.back();
    pending.pop_back();
    for (const std::string& name : names_in(folder)) {
      if (!names.contains(name)) continue;
      const std::string path = folder + "/" + name;
      if (depth < kDeepest && !names_in(path).empty()) {
        pending.emplace_back(path, depth + 1);
      } else if (is_file(path)) {
        hasher.add("reachable", path);
      }
    }
  }
  return hasher.digest();
}

std::optional<CacheEntry> Cache::find(const std::string& key, const Path& output) {
  std::optional<CacheEntry> entry = read_cached<CacheEntry>(entry_file(key, ".json"));
  if (!entry || entry->inputs_hash != fingerprint(*entry)) return std::nullopt;
  const std::optional<std::string> content = read_if_present(entry_file(key, ".out"));
  if (!content || hash_of(*content) != entry->output_hash) return std::nullopt;
  std::string checked;
  for (const Kernel& kernel : entry->compile.kernels) {
    if (kernel.module.empty() || std::exchange(checked, kernel.module) == kernel.module) continue;
    if (!is_file(module_file(kernel.module, ".cubin")) || !is_file(module_file(kernel.module, ".ptx")))
      return std::nullopt;
  }
  write_file(output, *content, true);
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
  const std::string content = read_file(output, SIZE_MAX);
  entry.output_hash = hash_of(content);
  write_file(entry_file(key, ".out"), content);
  write_file(entry_file(key, ".json"), as_json(entry));
}

Path Cache::module_file(const std::string& module, const char* extension) {
  return cache_folder() / "code" / (module + extension);
}

std::vector<Kernel> Cache::keep_module(const Path& stem) {
  std::vector<Kernel> kernels = inspect_module(stem);
  if (kernels.empty()) return kernels;
  for (const char* extension : {".ptx", ".cubin"}) {
    copy_whole(stem.string() + extension, module_file(kernels[0].module, extension));
  }
  return kernels;
}

}  // namespace cubench
