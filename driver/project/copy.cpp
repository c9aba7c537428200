#include "project/copy.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <array>

#include "base/interrupt.hpp"
#include "config/targets.hpp"
#include "inspect/elf.hpp"
#include "package/data.hpp"

namespace cubench {
namespace {

class Copier {
 public:
  Copier(const ProjectTree& tree, ProjectCopy& copy) : tree_(tree), copy_(copy) {}

  // An input is taken as it is, even if it holds GPU code.
  void copy_part(const Path& part, const Path& original, bool is_input) {
    is_input_ = is_input;
    copy(original, copy_.top / part);
    if (!fs::is_symlink(copy_.top / part) && fs::exists(copy_.top / part))
      match_permissions(original, copy_.top / part);
  }

 private:
  void copy(const Path& from, const Path& to) {
    stop_if_interrupted();
    const Path real = real_path(from);
    const bool is_link = fs::is_symlink(from);
    if (is_link && !open_.empty() && is_within(real, open_[0]) && is_within(open_.back(), open_[0])) {
      if (!fs::exists(fs::symlink_status(to))) fs::create_symlink(real.lexically_relative(open_.back()), to);
      return;
    }
    const bool holds_itself = has(open_, real) || (!open_.empty() && is_within(open_[0], real));
    if (holds_itself || (!is_file(from) && !is_folder(from))) return;
    if (is_link || (open_.empty() && real != from)) copy_.link_targets.emplace_back(real, to);
    if (is_file(from)) return copy_file(real, to);
    fs::create_directories(to);
    match_permissions(real, to);
    open_.push_back(real);
    for (const Path& entry : list_folder(real)) {
      if (!stays_behind(entry)) copy(entry, to / entry.filename());
    }
    open_.pop_back();
  }

  // Files keep their times, because builds compare them. Products are older than any source.
  void copy_file(const Path& from, const Path& to) {
    const bool is_binary = is_library(from) || from.extension() == ".ptx" || from.extension() == ".fatbin" ||
                           ElfFile::open(from);
    const bool is_product = is_binary && !is_input_;
    if (is_product && holds_gpu_code(from)) {
      copy_.left_behind.emplace_back(from, to);
      return;
    }
    const bool is_data = !is_binary && !is_source(from) && !is_header(from) && !is_build_file(from);
    if (is_data && (fs::file_size(from) >= kLargeFile ||
                    withheld(tree_, tree_.root / to.lexically_relative(copy_.top)) != Withheld::no)) {
      fs::create_directories(to.parent_path());
      fs::remove(to);
      fs::create_symlink(from, to);
      return;
    }
    copy_whole(from, to);
    struct stat status{};
    stat(from.c_str(), &status);
    const timespec time = is_product                  ? timespec{1, 0}
                          : status.st_mtim.tv_sec > 1 ? status.st_mtim
                                                      : timespec{2, 0};
    const std::array<timespec, 2> times{time, time};
    utimensat(AT_FDCWD, to.c_str(), times.data(), 0);
  }

  const ProjectTree& tree_;
  ProjectCopy& copy_;
  bool is_input_ = false;
  std::vector<Path> open_;  // the real folders being copied, outermost first
};

}  // namespace

ProjectCopy copy_project(const ProjectTree& tree, const Path& top) {
  ProjectCopy copy{top, top / tree.project, {}, {}};
  Copier copier(tree, copy);
  for (const Path& part : tree.parts) copier.copy_part(part, tree.root / part, false);
  for (const auto& [input, original] : tree.inputs) copier.copy_part(input, original, true);
  return copy;
}

Withheld withheld(const ProjectTree& tree, const Path& file) {
  // The names that it shares with the project's own path say nothing of it.
  for (const std::string& name : split(file.lexically_relative(tree.root / tree.project).string(), '/')) {
    if (name.starts_with('.') && name != "..") return Withheld::private_file;
  }
  const fs::perms readers = fs::group_read | fs::others_read;
  const bool is_owners_alone = is_file(file) && (fs::status(file).permissions() & readers) == 0 &&
                               (tree.usual_permissions & readers) != 0;
  return is_owners_alone ? Withheld::private_file : tree.is_ignored(file) ? Withheld::ignored : Withheld::no;
}

}  // namespace cubench
