#include "compile/tree.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/pattern.hpp"
#include "config/targets.hpp"
#include "inspect/elf.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

bool stays_behind(const Path& path) {
  const std::string name = path.filename().string();
  return name == ".git" || name == ".hg" || name == "CMakeCache.txt" || name == "CMakeFiles" ||
         (is_folder(path) &&
          (is_file(path / "CMakeCache.txt") || (holds_run(path) && is_folder(path / "logs"))));
}

// What was built before is dated 1970, so that make builds it again. Other files keep their times.
void copy_one(const Path& from, const Path& to, bool in_project) {
  const std::string extension = from.extension().string();
  const bool is_library = extension == ".a" || contains(from.filename().string(), ".so");
  const bool built = in_project && (is_library || ElfFile::open(from).has_value());
  if (built && !is_library && holds_gpu_code(from)) return;
  copy_whole(from, to);
  struct stat status{};
  stat(from.c_str(), &status);
  const timespec time =
      built || extension == ".ptx" || extension == ".fatbin" ? timespec{1, 0} : status.st_mtim;
  const std::array<timespec, 2> times{time, time};
  utimensat(AT_FDCWD, to.c_str(), times.data(), 0);
}

// `ancestors` are the real folders being copied, outermost first.
void copy_entry(const Path& from, const Path& to, std::vector<Path>& ancestors) {
  stop_if_interrupted();
  const Path real = real_path(from);
  if (!ancestors.empty() && fs::is_symlink(from) && is_within(real, ancestors[0]) &&
      is_within(ancestors.back(), ancestors[0])) {
    if (!fs::is_symlink(to)) fs::create_symlink(real.lexically_relative(ancestors.back()), to);
  } else if (is_file(from)) {
    copy_one(from, to, !ancestors.empty());
  } else if (is_folder(from) && !has(ancestors, real) &&
             (ancestors.empty() || !is_within(ancestors[0], real))) {
    fs::create_directories(to);
    ancestors.push_back(real);
    for (const Path& entry : list_folder(real)) {
      if (!stays_behind(entry)) copy_entry(entry, to / entry.filename(), ancestors);
    }
    ancestors.pop_back();
  }
}

// False, and incomplete, beyond `most` files.
bool list_files(const Path& folder, std::vector<Path>& files, size_t most, bool all) {
  if (is_file(folder)) files.push_back(folder);
  for (const Path& entry : list_folder(folder)) {
    if (fs::is_symlink(entry) || (!all && stays_behind(entry))) continue;
    if (files.size() > most || !list_files(entry, files, most, all)) return false;
  }
  return true;
}

std::vector<Path> project_files(const Path& project) {
  constexpr size_t kMostFiles = 200'000;
  std::vector<Path> files;
  if (!list_files(project, files, kMostFiles, false)) {
    bad_input("{} has more than {} files, and each build needs a copy; name a smaller folder",
              project.string(), kMostFiles);
  }
  return files;
}

// The paths that start with ../ in a build file, or in the #include lines of a source.
Strings outward_references(const Path& file) {
  static const Pattern build_file(R"((?i)makefile|^make|\.(mk|mak|make|cmake|config|inc)$|^CMakeLists)");
  static const Pattern in_build_file(R"((?:^|[\s"'=(,:]|-[ILC]|[})]/|\./)(\.\.(?:/[-+.\w]+)*)(?![-+.\w]))");
  static const Pattern in_source(R"re(^\s*#\s*include\s*"(?:\./)?(\.\./[^"]+)")re");
  const bool builds = build_file.found_in(file.filename().string());
  if (!builds && !is_source(file) && !has(Strings{".h", ".hpp", ".cuh"}, file.extension().string()))
    return {};
  const std::string text = read_if_present(file).value_or("");
  Strings references;
  if (!contains(text, "..")) return references;
  for (const Strings& match : (builds ? in_build_file : in_source).find_all(text))
    append_new(references, match[1]);
  return references;
}

// References do not reach beyond the repository; without one, beyond two folders up.
Path boundary_of(const Path& project) {
  for (Path folder = project; folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / ".git")) return folder;
  }
  return project.parent_path().parent_path();
}

}  // namespace

bool holds_gpu_code(const Path& file) {
  const std::optional<ElfFile> elf = ElfFile::open(file);
  const auto sections = elf ? elf->sections() : std::map<std::string, std::string_view>{};
  return sections.contains(".nv_fatbin") || sections.contains("__nv_relfatbin");
}

std::vector<Path> files_below(const Path& folder) {
  std::vector<Path> files;
  list_files(folder, files, SIZE_MAX, true);
  return files;
}

void copy_tree(const Path& from, const Path& to) {
  std::vector<Path> ancestors;
  copy_entry(from, to, ancestors);
}

ProjectTree survey_project(const Benchmark& benchmark) {
  constexpr size_t kMostFilesBeside = 5000;
  const Path project = real_path(fs::absolute(benchmark.make + benchmark.cmake, source_folder(benchmark)));
  const Path boundary = boundary_of(project);
  std::vector<Path> parts{project};
  std::vector<Path> files = project_files(project);
  ProjectTree tree;
  tree.sources = std::count_if(files.begin(), files.end(), is_source);
  std::vector<Path> passed_over;
  const auto take = [&](const Path& from, const std::string& reference) {
    const Path path = real_path(from / reference);
    const auto holds_it = [&](const Path& part) { return is_within(path, part); };
    if (!is_within(path, boundary) || !fs::exists(path) || has(passed_over, path)) return;
    // Without a repository to bound it, a bare ".." may well be the home folder.
    if (std::any_of(parts.begin(), parts.end(), holds_it) ||
        (is_within(project, path) && !fs::exists(boundary / ".git")))
      return;
    std::vector<Path> more;
    const bool fits = list_files(path, more, kMostFilesBeside, false);
    (fits ? parts : passed_over).push_back(path);
    if (!fits) return;
    files.insert(files.end(), more.begin(), more.end());
    // A file's own quoted includes are its neighbours.
    for (const Path& neighbour : is_file(path) ? list_folder(path.parent_path()) : std::vector<Path>{}) {
      if (has(Strings{".h", ".hpp", ".cuh"}, neighbour.extension().string()) && !has(parts, neighbour)) {
        parts.push_back(neighbour);
        files.push_back(neighbour);
      }
    }
  };
  for (const std::string& word : benchmark.args) {
    if (word.starts_with("../")) take(project, word);
  }
  for (size_t i = 0; i < files.size(); ++i) {  // NOLINT(modernize-loop-convert): `files` grows
    const Path file = files[i];
    for (const std::string& reference : outward_references(file)) {
      take(file.parent_path(), reference);
      if (!is_source(file)) take(project, reference);  // an included Makefile works in the includer's folder
    }
  }
  tree.root = project;
  for (const Path& part : parts) {
    while (!is_within(part, tree.root)) tree.root = tree.root.parent_path();
  }
  tree.project = project.lexically_relative(tree.root);
  for (const Path& part : parts) tree.parts.push_back(part.lexically_relative(tree.root));
  return tree;
}

Path copy_project(const ProjectTree& tree, const Path& to) {
  const auto at = [](const Path& base, const Path& part) { return part == "." ? base : base / part; };
  for (const Path& part : tree.parts) copy_tree(at(tree.root, part), at(to, part));
  return at(to, tree.project);
}

std::vector<Path> project_sources(const Path& folder) {
  std::vector<Path> files = project_files(folder);
  std::erase_if(files, [](const Path& file) { return !is_source(file); });
  return files;
}

}  // namespace cubench
