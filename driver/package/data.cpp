#include "package/data.hpp"

#include "base/hash.hpp"
#include "base/interrupt.hpp"
#include "base/places.hpp"
#include "inspect/elf.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

void list_files(const Path& path, bool with_links, std::vector<Path>& files) {
  if (is_file(path)) files.push_back(path);
  for (const Path& entry : list_folder(path)) {
    if (!fs::is_symlink(entry) || (with_links && is_file(entry))) list_files(entry, with_links, files);
  }
}

}  // namespace

bool stays_behind(const Path& path) {
  const std::string name = path.filename().string();
  return name == ".git" || name == ".hg" || name == "CMakeCache.txt" || name == "CMakeFiles" ||
         (is_folder(path) && (is_file(path / "CMakeCache.txt") || is_folder(path / "meson-private") ||
                              real_path(path) == real_path(named_cache_folder()) ||
                              (holds_run(path) && (is_folder(path / "logs") || is_built(path)))));
}

std::vector<Path> files_below(const Path& folder) {
  std::vector<Path> files;
  list_files(folder, false, files);
  return files;
}

std::vector<Path> files_and_links_below(const Path& folder) {
  std::vector<Path> files;
  list_files(folder, true, files);
  return files;
}

void match_permissions(const Path& original, const Path& copy) {
  const Path real = real_path(original);
  const Path real_copy = real_path(copy);
  fs::perms allowed = fs::status(real).permissions() | fs::owner_all;
  for (Path folder = real.parent_path(); !is_within(real_copy, folder); folder = folder.parent_path()) {
    const fs::perms held = fs::status(folder).permissions();
    if ((held & fs::group_exe) == 0) allowed &= ~fs::group_all;
    if ((held & fs::others_exe) == 0) allowed &= ~fs::others_all;
  }
  fs::permissions(copy, fs::status(copy).permissions() & allowed);
}

SharedData::SharedData(const Path& run_folder) : folder_(real_path(run_folder) / kSharedDataFolder) {}

void SharedData::link(const Path& original, const Path& place) {
  const std::lock_guard lock(mutex_);
  const Path real = real_path(original);
  Path& copy = copies_[Hasher().add_identity(real).digest()];
  if (copy.empty()) {
    copy = folder_ / hash_of_file(real) / real.filename();
    if (!is_file(copy)) copy_whole(real, copy);
    match_permissions(real, copy);
  }
  fs::create_directories(place.parent_path());
  fs::remove(place);
  fs::create_symlink(copy.lexically_relative(real_path(place.parent_path())), place);
}

bool SharedData::copy_input(const Path& from, const Path& to) {
  stop_if_interrupted();
  if (is_file(from) && fs::file_size(from) >= kLargeFile && !ElfFile::open(from)) {
    link(from, to);
    return true;
  }
  // A link to a folder above would never end.
  if (!fs::exists(from) ||
      (fs::is_symlink(from) && is_within(real_path(from.parent_path()), real_path(from))))
    return false;
  if (is_file(from)) copy_whole(from, to);
  if (is_folder(from)) fs::create_directories(to);
  if (fs::exists(to)) match_permissions(from, to);
  bool has_large = false;
  for (const Path& entry : list_folder(from))
    has_large = (!stays_behind(entry) && copy_input(entry, to / entry.filename())) || has_large;
  return has_large;
}

std::string hash_of_data(const Path& file) {
  const Path real = real_path(file);
  const bool is_shared =
      fs::is_symlink(file) && real.parent_path().parent_path().filename() == kSharedDataFolder;
  return is_shared ? real.parent_path().filename().string() : hash_of_file(file);
}

}  // namespace cubench
