#include "store/cache_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <ctime>
#include <ranges>

#include "base/error.hpp"
#include "base/places.hpp"

namespace cubench {
namespace {

constexpr std::time_t kHour = 3600;

std::vector<CachePart> known_parts() {
  return {{"builds", "objects and programs", true},    {"code", "PTX, cubins and disassembly", true},
          {"revisions", "checkouts for --rev", true},  {"sources", "checkouts of `git` benchmarks", true},
          {"support", "the tracer and its kin", true}, {"toolchains", "installed compilers", false}};
}

// Another cubench may remove anything meanwhile.
double bytes_in(const Path& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return 0;
  auto bytes = static_cast<double>(status.st_size);
  for (const Path& entry : S_ISDIR(status.st_mode) ? list_folder(path) : std::vector<Path>{})
    bytes += bytes_in(entry);
  return bytes;
}

// 0 where there is no such file.
std::time_t last_used(const Path& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 ? status.st_mtime : 0;
}

std::multimap<std::time_t, Path> entries_by_last_use() {
  std::multimap<std::time_t, Path> entries;
  for (const CachePart& part : known_parts()) {
    for (const Path& entry : part.is_evicted ? list_folder(cache_folder() / part.name) : std::vector<Path>{})
      entries.emplace(last_used(entry), entry);
  }
  return entries;
}

// It is moved first, since half of a checkout would pass for all of it.
void drop(const Path& entry) {
  const Path moved = entry.parent_path() / fs::unique_path("dropped-%%%%%%%%%%%%");
  boost::system::error_code error;  // another cubench may have been first
  fs::rename(entry, moved, error);
  fs::remove_all(moved, error);
}

}  // namespace

void mark_used(const Path& entry) {
  utimensat(AT_FDCWD, entry.c_str(), nullptr, 0);
}

std::vector<CachePart> cache_parts() {
  std::vector<CachePart> parts = known_parts();
  for (CachePart& part : parts) part.bytes = bytes_in(named_cache_folder() / part.name);
  return parts;
}

double cache_limit() {
  constexpr double kUsualGigabytes = 10;
  const std::string given = variable("CUBENCH_CACHE_GB");
  const std::optional<double> gigabytes = given.empty() ? kUsualGigabytes : to_number(trim(given));
  if (!gigabytes || *gigabytes < 0) bad_input("CUBENCH_CACHE_GB is \"{}\"; write a number such as 20", given);
  return *gigabytes * 1e9;
}

void trim_cache() {
  constexpr std::time_t kLongestRun = 24 * kHour;
  const double limit = cache_limit();
  const Path stamp = cache_folder() / "trimmed";
  const std::time_t now = std::time(nullptr);
  if (now - last_used(stamp) < kHour) return;
  write_file(stamp, "");
  const std::multimap<std::time_t, Path> entries = entries_by_last_use();
  double kept = 0;
  for (const auto& [used, entry] : std::views::reverse(entries)) {
    kept += bytes_in(entry);
    if (kept > limit && now - used > kLongestRun) drop(entry);
  }
}

void clear_cache() {
  for (const auto& [used, entry] : entries_by_last_use()) drop(entry);
}

}  // namespace cubench
