#include <cstdio>

#include "base/pattern.hpp"
#include "cli/commands.hpp"
#include "compile/tree.hpp"
#include "config/targets.hpp"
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

std::string sources_entry(const std::string& name, const Strings& sources, bool has_include_folder) {
  Strings names;
  for (const std::string& source : sources) names.push_back(toml_text(source));
  return formatted("\n[[benchmark]]\nname = {}\nsources = [{}]\n{}", toml_text(name), join(names, ", "),
                   has_include_folder ? "include = [\"include\"]\n" : "");
}

// Each file with a main is a program, linked with the files that have none.
std::string benchmarks_for(const Path& folder) {
  const std::string name = real_path(folder).filename().string();
  if (const std::optional<Benchmark> project = project_in(folder)) {
    return formatted(
        "\n[[benchmark]]\nname = {}\n{} = \".\"\n# run = \"./main\"                      # if it builds "
        "several programs\n",
        toml_text(name), project->make.empty() ? "cmake" : "make");
  }
  static const Pattern entry(R"(^[^/\n]*\b(main|CUBENCH_CASES|BENCHMARK_MAIN)\s*\()");
  Strings programs;
  Strings others;
  for (const Path& file : project_sources(folder)) {
    (entry.found_in(read_file(file)) ? programs : others).push_back(file.lexically_relative(folder).string());
  }
  if (programs.empty() && others.empty())
    bad_input("{} has no Makefile, CMakeLists.txt or source file", folder.string());
  const bool has_include = is_folder(folder / "include");
  std::string text = programs.empty() ? sources_entry(name, others, has_include) : "";
  for (const std::string& program : programs) {
    Strings sources{program};
    append(sources, others);
    text += sources_entry(Path(program).replace_extension().string(), sources, has_include);
  }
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
    text += formatted("\n[[variant]]\ntoolchain = {}\nflags = {}\n", toml_text(toolchain.compiler.name),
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
