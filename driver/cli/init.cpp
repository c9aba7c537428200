#include <cstdio>
#include <set>

#include "base/pattern.hpp"
#include "cli/commands.hpp"
#include "config/targets.hpp"
#include "inspect/includes.hpp"
#include "project/build_system.hpp"
#include "project/tree.hpp"
#include "toolchain/family.hpp"
#include "toolchain/resolve.hpp"

namespace cubench {
namespace {

constexpr const char* kHints = R"(# args = ["4096"]
# inputs = ["data.bin"]               # files that the program reads
# time = 'Elapsed: ([0-9.]+) (ms)'    # its own timing; kernels are timed without it
# pass = "PASS"                       # what it prints when the answer is right
)";

std::string toml_text(const std::string& text) {
  std::string escaped;
  for (const char c : valid_utf8(text)) {
    escaped += c == '"' || c == '\\' || c == 0x7F || (c >= 0 && c < ' ') ? formatted("\\u{:04X}", int{c})
                                                                         : std::string(1, c);
  }
  return '"' + escaped + '"';
}

std::string toml_list(const Strings& values) {
  Strings texts;
  for (const std::string& value : values) texts.push_back(toml_text(value));
  return "[" + join(texts, ", ") + "]";
}

// What the #include lines of a folder's files say of it.
struct Includes {
  Strings folders;         // that must be searched
  std::set<Path> sources;  // that are part of another, and so not compiled alone
};

Includes includes_of(const Path& folder, const std::vector<Path>& files) {
  std::multimap<Path, Path> by_name;
  for (const Path& file : files) by_name.emplace(file.filename(), file);
  Includes includes;
  for (const Path& file : files) {
    if (!is_source(file) && !is_header(file)) continue;
    for (const Include& include : includes_in(read_file(file))) {
      const std::string& name = include.name;
      if (const std::optional<Path> beside = find_include(include, file)) {
        includes.sources.insert(real_path(*beside));
        continue;
      }
      const auto [first, last] = by_name.equal_range(Path(name).filename());
      const auto found = std::find_if(
          first, last, [&](const auto& entry) { return entry.second.string().ends_with("/" + name); });
      if (found == last) continue;
      const std::string path = found->second.string();
      includes.sources.insert(path);
      append_new(includes.folders,
                 Path(path.substr(0, path.size() - name.size() - 1)).lexically_relative(folder).string());
    }
  }
  return includes;
}

// Each file with a main is a program, linked with the files that have none.
std::string benchmarks_for(const Path& folder) {
  const std::string name = folder.filename().string();
  if (const std::optional<Benchmark> project = project_in(folder)) {
    return formatted(
        "\n[[benchmark]]\nname = {}\n{}\n# run = \"./main\"                      # only this of its "
        "programs\n",
        toml_text(name),
        project->build.empty() ? build_tool(*project) + " = \".\"" : "build = " + toml_text(project->build));
  }
  static const Pattern entry(R"(^[^/\n]*\b(main|CUBENCH_CASES|BENCHMARK_MAIN)\s*\()");
  // Such a declaration, without a body, is of a function in another file.
  static const Pattern device_declaration(
      R"(\bextern\s+__(device|constant)__|\b__device__\b[^;{}=#]*\)\s*;)");
  const std::vector<Path> files = project_files(folder);
  const Includes includes = includes_of(folder, files);
  Strings programs;
  Strings others;
  bool declares_device_code = false;
  for (const Path& file : files) {
    const std::string text = is_source(file) || is_header(file) ? read_file(file) : "";
    declares_device_code = declares_device_code || device_declaration.found_in(text);
    if (is_source(file) && !includes.sources.contains(file))
      (entry.found_in(text) ? programs : others).push_back(file.lexically_relative(folder).string());
  }
  if (programs.empty() && others.empty())
    bad_input("{} has no build file and no source file", folder.string());
  const auto entry_for = [&](const std::string& title, Strings sources) {
    append(sources, others);
    const auto cuda_files = std::count_if(sources.begin(), sources.end(),
                                          [](const std::string& source) { return source.ends_with(".cu"); });
    std::string text =
        formatted("\n[[benchmark]]\nname = {}\nsources = {}\n", toml_text(title), toml_list(sources));
    if (!includes.folders.empty()) text += formatted("include = {}\n", toml_list(includes.folders));
    if (declares_device_code && cuda_files > 1) text += "separable = true\n";
    return cuda_files == 0 ? text + "gpu = false\n" : text;
  };
  std::string text = programs.empty() ? entry_for(name, {}) : "";
  for (const std::string& program : programs)
    text += entry_for(Path(program).replace_extension().string(), {program});
  return text;
}

Exit init(const std::string& name) {
  if (!is_folder(name)) bad_input("{} is not a folder", name);
  const Path file = Path(name) / "cubench.toml";
  if (fs::exists(file)) bad_input("{} exists; edit it, or remove it first", file.string());
  const std::string benchmarks = benchmarks_for(real_path(name));
  std::string text = "# arch = \"sm_90\"    # default: this host's GPU\n";
  const Inventory inventory = discover();
  for (const Toolchain& toolchain :
       inventory.toolkits.empty() ? std::vector<Toolchain>{} : resolve_variants({}, {}, inventory)) {
    text += formatted("\n[[variant]]\ntoolchain = {}\nflags = {}\n", toml_text(toolchain.spec.toolchain),
                      toml_text(quote_words(toolchain.spec.flags)));
  }
  write_file(file, text + benchmarks + kHints);
  std::puts(
      formatted("Wrote {0}; now: cubench run {0}", quote_words({file.lexically_normal().string()})).c_str());
  return Exit::fine;
}

}  // namespace

void add_init_command(Options parent) {
  const auto folder = std::make_shared<std::string>(".");
  Options options = parent.command("init", "Write a first cubench.toml for a folder",
                                   {"cubench init", "cubench init path/to/project"});
  options.text("DIR", "", *folder, "The folder (default: this one)");
  options.action([folder] { return init(*folder); });
}

}  // namespace cubench
