#include "project/pruning.hpp"

#include <unordered_set>
#include <utility>

#include "base/interrupt.hpp"
#include "base/pattern.hpp"
#include "config/targets.hpp"
#include "inspect/elf.hpp"
#include "project/copy.hpp"

namespace cubench {
namespace {

// The names of files and folders that a program may open.
class Mentions {
 public:
  Mentions(const Pruning& pruning, const Path& top, const std::vector<Path>& files) {
    const Benchmark& benchmark = pruning.benchmark;
    for (const Strings* words : {&benchmark.run, &benchmark.args, &benchmark.launcher})
      add(join(*words, " "));
    for (const auto& [name, value] : benchmark.env) add(value);
    for (const std::string& flag : pruning.flags) add(flag.starts_with("-D") ? flag : "");
    for (const Path& file : pruning.tree.files) {
      if (is_source(file) || is_header(file)) add_strings_in(read_if_present(file).value_or(""));
    }
    if (names_.contains("make")) add("Makefile makefile GNUmakefile");
    follow_scripts(top, files);
  }

  // By its own name; as a Python module, without the ending.
  [[nodiscard]] bool names(const Path& file) const {
    return names_.contains(file.filename().string()) ||
           (file.extension() == ".py" && names_.contains(file.stem().string()));
  }

  // By its ending, as "%d.bin" does, or by a folder between it and the project.
  [[nodiscard]] bool may_lead_to(const Path& from_project) const {
    const Strings folders = split(from_project.parent_path().string(), '/');
    return names_.contains(from_project.extension().string()) ||
           std::ranges::any_of(
               folders, [&](const std::string& name) { return name != ".." && names_.contains(name); });
  }

 private:
  void add(const std::string& text) {
    static const Pattern placeholder(R"(%[-+ #\d.]*l{0,2}[a-zA-Z]|\$\{?\w+\}?)");
    static const Pattern name(R"([-+.\w\x80-\xFF]+)");
    for (const Strings& match : name.find_all(placeholder.replace(text, " "))) names_.insert(match[0]);
    for (std::string& piece : split(text, '/')) names_.insert(std::move(piece));  // names with spaces
  }

  void add_strings_in(const std::string& source) {
    static const Pattern literal(R"re(^[ \t]*#[ \t]*include[^\n]*|//[^\n]*|"((?:[^"\\\n]|\\.){1,300})")re");
    for (const Strings& match : literal.find_all(source)) add(match[1]);
  }

  // What a named script or list of files names is needed too.
  void follow_scripts(const Path& top, std::vector<Path> files) {
    for (size_t unread = SIZE_MAX; std::exchange(unread, files.size()) != files.size();) {
      std::erase_if(files, [&](const Path& file) {
        if (!names(file)) return false;
        const bool may_be_text = is_file(top / file) && fs::file_size(top / file) < kLargeFile &&
                                 !is_source(file) && !is_header(file);
        const std::string text = may_be_text ? read_file(top / file) : "";
        if (text.find('\0') == std::string::npos) add(text);
        return true;
      });
    }
  }

  std::unordered_set<std::string> names_;
};

// Files and links, from the top.
void list_entries(const Path& top, const Path& folder, std::vector<Path>& entries) {
  for (const Path& entry : list_folder(folder)) {
    if (is_folder(entry) && !fs::is_symlink(entry)) {
      list_entries(top, entry, entries);
    } else {
      entries.push_back(entry.lexically_relative(top));
    }
  }
}

class Pruner {
 public:
  Pruner(const Pruning& pruning, const Path& top, SharedData& data)
      : pruning_(pruning), tree_(pruning.tree), top_(top), data_(data) {}

  bool prune() {
    std::vector<Path> entries;
    list_entries(top_, top_, entries);
    const Mentions mentions(pruning_, top_, entries);
    for (const Path& entry : entries) {
      stop_if_interrupted();
      if (is_needed(entry, mentions)) {
        settle(entry);
      } else {
        remove(entry);
      }
    }
    return shares_data_;
  }

 private:
  [[nodiscard]] bool is_needed(const Path& entry, const Mentions& mentions) const {
    const auto holds_it = [&](const auto& input) { return is_within(entry, input.first); };
    if (std::ranges::any_of(tree_.inputs, holds_it)) return true;
    const Path from_project = entry.lexically_relative(tree_.project);
    const Withheld kind = withheld(tree_, tree_.root / entry);
    if (pruning_.made.contains(entry)) {
      const bool is_scaffolding = entry.extension() == ".o" || contains(entry.string(), "/CMakeFiles/") ||
                                  contains(entry.string(), "/meson-private/") ||
                                  contains(entry.string(), "/meson-logs/") ||
                                  entry.filename() == "CMakeCache.txt";
      const bool is_binary = ElfFile::open(top_ / entry).has_value();  // libtool keeps those in .libs
      return !is_scaffolding && (kind != Withheld::private_file || is_binary || mentions.names(entry));
    }
    if (mentions.names(entry)) return true;
    if (kind == Withheld::private_file) return false;
    // The loader finds a library by a name that no source holds.
    const bool is_loaded = contains(entry.filename().string(), ".so");
    return (kind == Withheld::no && is_within(entry, tree_.project)) || is_loaded ||
           mentions.may_lead_to(from_project);
  }

  // With the folders that it leaves empty, since their names may say too much.
  void remove(const Path& entry) const {
    fs::remove(top_ / entry);
    const bool is_of_project =
        is_within(entry, tree_.project) && withheld(tree_, tree_.root / entry) != Withheld::private_file;
    if (is_of_project || pruning_.made.contains(entry)) return;  // a program may write into its folder
    for (Path folder = entry.parent_path();
         !folder.empty() && !is_within(tree_.project, folder) && fs::is_empty(top_ / folder);
         folder = folder.parent_path())
      fs::remove(top_ / folder);
  }

  // Leaves nothing that points out of the run folder to the user's tree, and nothing large twice.
  void settle(const Path& entry) {
    const Path place = top_ / entry;
    Path original = tree_.root / entry;
    for (const auto& [input, from] : tree_.inputs) {
      if (is_within(entry, input)) original = real_path(from / entry.lexically_relative(input));
    }
    if (!fs::is_symlink(place)) {
      if (is_file(place) && fs::file_size(place) >= kLargeFile && !ElfFile::open(place)) share(place, place);
      return;
    }
    const Path target = fs::read_symlink(place);
    if (target.is_relative()) return;
    if (target == real_path(original) && is_file(target)) {  // it stood in for data
      if (fs::file_size(target) >= kLargeFile) return share(target, place);
      copy_whole(target, place);
      return match_permissions(target, place);
    }
    for (const Path& from : {pruning_.built_in, tree_.root}) {
      const Path inside = top_ / target.lexically_relative(from);
      if (!is_within(target, from) || !fs::exists(fs::symlink_status(inside)) || inside == place) continue;
      fs::remove(place);
      return fs::create_symlink(inside.lexically_relative(place.parent_path()), place);
    }
  }

  void share(const Path& original, const Path& place) {
    data_.link(original, place);
    shares_data_ = true;
  }

  const Pruning& pruning_;
  const ProjectTree& tree_;
  Path top_;
  SharedData& data_;
  bool shares_data_ = false;
};

}  // namespace

bool prune_copy(const Pruning& pruning, const Path& top, SharedData& data) {
  return Pruner(pruning, top, data).prune();
}

}  // namespace cubench
