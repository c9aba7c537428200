#include "project/tree.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <set>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/pattern.hpp"
#include "config/targets.hpp"
#include "inspect/elf.hpp"
#include "inspect/includes.hpp"
#include "package/data.hpp"
#include "project/git.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

// False, and incomplete, beyond `most` files.
bool list_files(const Path& folder, std::vector<Path>& files, size_t most) {
  if (is_file(folder)) files.push_back(folder);
  for (const Path& entry : list_folder(folder)) {
    if (fs::is_symlink(entry) || stays_behind(entry)) continue;
    if (files.size() > most || !list_files(entry, files, most)) return false;
  }
  return true;
}

// Without following links, so that the copy has each file under the name that the build uses.
Path joined(const Path& folder, const std::string& name) {
  const Path path = (folder / name).lexically_normal();
  return path.filename() == "." ? path.parent_path() : path;
}

// Finds what a project's files name beside it.
class Survey {
 public:
  Survey(const Path& project, const Path& limit)
      : project_(project),
        limit_(limit),
        root_(project.parent_path()),
        parts_{project},
        files_(project_files(project)) {}

  // `reference` starts with "..".
  void follow(const Path& from, const std::string& reference) {
    const Path path = joined(from, reference);
    if (!is_within(path, limit_) || !path.has_relative_path()) return;
    // What does not exist may be an output, such as ../build, which each copy must have for itself.
    while (!is_within(path, root_)) root_ = root_.parent_path();
    if (is_within(project_, path)) {
      above_.insert(path);
    } else {
      take(path);
    }
  }

  // A folder above the project may hold anything, so only its own sources are taken, and what is named in it:
  // `common` for $(ROOT)/common, and common/a.h for an #include.
  void finish() {
    for (size_t read = 0; read < files_.size();) {
      while (read < files_.size()) read_references(Path(files_[read++]));
      for (const Path& folder : above_) {
        for (const std::string& name : names_) take(joined(folder, name));
        for (const Path& file : list_folder(folder)) {
          if (is_source(file) || is_header(file)) take(file);
        }
      }
    }
  }

  [[nodiscard]] const std::vector<Path>& files() const { return files_; }
  [[nodiscard]] const std::vector<Path>& parts() const { return parts_; }
  [[nodiscard]] const std::set<Path>& folders_above() const { return above_; }
  [[nodiscard]] const Path& root() const { return root_; }

 private:
  void take(const Path& path) {
    constexpr size_t kMostFilesBeside = 20'000;
    const auto holds_it = [&](const Path& part) { return is_within(path, part); };
    if (!seen_.insert(path).second || !(is_file(path) || is_folder(path)) ||
        !is_within(real_path(path), limit_) || is_within(project_, real_path(path)) || stays_behind(path) ||
        std::any_of(parts_.begin(), parts_.end(), holds_it))
      return;
    std::vector<Path> more;
    if (!list_files(path, more, kMostFilesBeside)) return;
    while (!is_within(path, root_)) root_ = root_.parent_path();
    parts_.push_back(path);
    files_.insert(files_.end(), more.begin(), more.end());
  }

  void read_references(const Path& file) {
    static const Pattern outward(R"((?:^|[\s"'=(,:]|-[ILC]|[})]/|\./)(\.\.(?:/[-+.\w]+)*)(?![-+.\w]))");
    static const Pattern below_variable(R"([})]/([-+\w][-+./\w]*))");

    const bool builds = is_build_file(file);
    if (!builds && !is_source(file) && !is_header(file)) return;
    const std::string text = read_if_present(file).value_or("");
    for (const Include& include : includes_in(text)) {
      if (include.name.starts_with('/')) continue;
      const Path beside = joined(file.parent_path(), include.name);
      if (is_file(beside)) {
        take(beside);
      } else {
        names_.insert(include.name);
      }
    }
    if (!builds) return;
    static const Pattern comment(R"((?:^|(?<=\s))#.*)");
    const std::string code = comment.replace(text, "");
    for (const Strings& match : outward.find_all(code)) {
      follow(file.parent_path(), match[1]);
      // An included Makefile works in the includer's folder.
      const bool is_included = !has(Strings{"Makefile", "makefile", "GNUmakefile"}, file.filename().string());
      if (is_included && fs::exists(project_ / match[1]) && !is_within(project_, joined(project_, match[1])))
        follow(project_, match[1]);
    }
    for (const Strings& match : below_variable.find_all(code)) names_.insert(match[1]);
  }

  Path project_, limit_, root_;
  std::vector<Path> parts_, files_;
  std::set<Path> seen_, above_;
  std::set<std::string> names_;
};

}  // namespace

bool is_library(const Path& file) {
  const std::string name = file.filename().string();
  return name.ends_with(".a") || name.ends_with(".so") || contains(name, ".so.");
}

bool holds_gpu_code(const Path& file) {
  if (file.extension() != ".a") return !gpu_code_in(file).empty();
  const std::string archive = read_if_present(file).value_or("");
  return contains(archive, ".nv_fatbin") || contains(archive, "__nv_relfatbin");
}

bool is_build_file(const Path& file) {
  static const Pattern name(
      R"((?i)makefile|^make|\.(mk|mak|make|cmake|config|inc|sh|ninja)$|^CMakeLists|^meson[._]|^setup\.py$|^pyproject\.toml$)");
  return name.found_in(file.filename().string());
}

bool ProjectTree::is_ignored(const Path& file) const {
  for (Path path = file; path.has_relative_path(); path = path.parent_path()) {
    if (ignored.contains(path)) return true;
  }
  return false;
}

bool is_header(const Path& file) {
  static const Strings extensions{".h", ".hpp", ".hh", ".hxx", ".cuh", ".inl"};
  return has(extensions, file.extension().string());
}

std::vector<Path> project_files(const Path& folder) {
  constexpr size_t kMostFiles = 200'000;
  std::vector<Path> files;
  if (!list_files(folder, files, kMostFiles)) {
    bad_input("{} has more than {} files, and each build needs a copy; name a smaller folder",
              folder.string(), kMostFiles);
  }
  return files;
}

ProjectTree survey_project(const Benchmark& benchmark) {
  const Path folder = real_path(source_folder(benchmark));
  const Path project = real_path(fs::absolute(benchmark.project_folder(), folder));
  // A fetched suite has nothing to do with what lies around its checkout.
  Survey survey(project, benchmark.git.empty() ? Path("/") : folder);
  for (const std::string& word : benchmark.args) {
    if (word.starts_with("../") && benchmark.cmake.empty() && benchmark.meson.empty())
      survey.follow(project, word);
  }
  survey.finish();

  ProjectTree tree;
  tree.root = survey.root();
  tree.project = project.lexically_relative(tree.root);
  for (const Path& part : survey.parts()) tree.parts.push_back(part.lexically_relative(tree.root));
  for (const std::string& input : benchmark.inputs) {
    if (is_within(folder / input, tree.root))
      tree.inputs.emplace((folder / input).lexically_relative(tree.root), input_path(benchmark, input));
  }
  for (const Path& file : survey.files()) {
    tree.sources += is_source(file) && is_within(file, project) ? 1 : 0;
    if (is_library(file) && holds_gpu_code(file)) tree.gpu_libraries.push_back(file);
    if (file.parent_path() == project && is_build_file(file))
      tree.usual_permissions |= fs::status(file).permissions();
  }
  tree.files = survey.files();

  std::set<Path> around = survey.folders_above();
  if (const std::optional<Path> top = repository_of(project)) around.insert(*top);
  for (const Path& part : survey.parts()) {
    if (is_file(part)) around.insert(part.parent_path());
    if (is_folder(part)) tree.ignored.merge(ignored_by_git(part));
  }
  tree.surroundings.assign(around.begin(), around.end());
  return tree;
}

}  // namespace cubench
