#include "config/targets.hpp"

#include <set>

#include "base/error.hpp"

namespace cubench {
namespace {

constexpr size_t kMostBenchmarks = 20000;

std::vector<Benchmark> default_suite() {
  std::vector<Benchmark> suite = built_in_benchmarks();
  std::erase_if(suite, [](const Benchmark& benchmark) { return !benchmark.in_default_suite; });
  return suite;
}

Benchmark from_source(const Path& file) {
  Benchmark benchmark;
  benchmark.name = file.stem().string();
  benchmark.folder = with_tilde(real_path(fs::absolute(file).parent_path()));
  benchmark.sources = {file.filename().string()};
  return benchmark;
}

Benchmark for_folder(const Path& folder) {
  Benchmark benchmark;
  benchmark.name = real_path(folder).filename().string();
  benchmark.folder = with_tilde(real_path(folder));
  return benchmark;
}

Benchmark from_database(const Path& file) {
  Benchmark benchmark = for_folder(fs::absolute(file).parent_path());
  benchmark.name = name_of_database(file);
  benchmark.compile_commands = file.filename().string();
  return benchmark;
}

// Its files name the compiler that it was configured with, and sources outside it.
bool is_build_folder(const Path& folder) {
  const bool is_generated = is_file(folder / "CMakeCache.txt") || is_folder(folder / "meson-private");
  return is_generated && !is_file(folder / "CMakeLists.txt") && !is_file(folder / "meson.build");
}

class Resolver {
 public:
  explicit Resolver(std::string command) : command_(std::move(command)) {}

  void add(const std::string& target) {
    const Path path = target;
    if (const std::optional<Benchmark> named = find_named(target)) {
      result_.benchmarks.push_back(*named);
    } else if (is_file(path / "cubench.toml")) {
      add_config(path / "cubench.toml");
    } else if (is_folder(path)) {
      result_.benchmarks.push_back(project_of(target));
    } else if (!is_file(path)) {
      Strings names;
      for (const Benchmark& benchmark : built_in_benchmarks()) names.push_back(benchmark.name);
      bad_input("{}: no such file, folder or benchmark{} (built in: {})", target, did_you_mean(target, names),
                join(names, ", "));
    } else if (path.extension() == ".toml" || path.extension() == ".TOML") {
      add_config(path);
    } else if (path.extension() == ".json") {
      result_.benchmarks.push_back(from_database(path));
    } else if (is_source(path)) {
      result_.benchmarks.push_back(from_source(path));
    } else {
      bad_input(
          "{}: a target is a .cu file, a TOML file, a project's folder, a compile_commands.json or a "
          "built-in benchmark",
          target);
    }
  }

  Config finish() {
    if (result_.benchmarks.empty()) result_.benchmarks = default_suite();
    if (result_.benchmarks.size() > kMostBenchmarks)
      bad_input("a run takes at most {} benchmarks", kMostBenchmarks);
    std::set<std::string> names;
    for (Benchmark& benchmark : result_.benchmarks) {
      if (!names.insert(benchmark.name).second) {
        bad_input("two benchmarks are named {}; give one another name in a TOML file", benchmark.name);
      }
      if (benchmark.git.empty()) find_files(benchmark, source_folder(benchmark));
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] Benchmark project_of(const std::string& folder) const {
    if (!command_.empty()) {
      Benchmark benchmark = for_folder(folder);
      benchmark.build = command_;
      benchmark.build_in = ".";
      return benchmark;
    }
    if (is_build_folder(folder))
      bad_input("{} is a build folder; name the project's folder, or the compile_commands.json", folder);
    const std::optional<Benchmark> project = project_in(folder);
    if (!project) {
      bad_input(
          "{0} has no cubench.toml, Makefile, CMakeLists.txt, meson.build, setup.py, build.ninja or "
          "build.sh; give "
          "its build command with --build, or try `cubench init {0}`",
          folder);
    }
    return *project;
  }

  // A bare name is a benchmark of ./cubench.toml, else a built-in one; ./NAME is a folder.
  std::optional<Benchmark> find_named(const std::string& name) {
    if (contains(name, "/") || is_file(name)) return std::nullopt;
    if (is_file("cubench.toml")) {
      const Config local = load_config("cubench.toml");
      for (const Benchmark& benchmark : local.benchmarks) {
        if (benchmark.name != name) continue;
        adopt(local, "cubench.toml");
        return benchmark;
      }
    }
    for (const Benchmark& benchmark : built_in_benchmarks()) {
      if (benchmark.name == name) return benchmark;
    }
    return std::nullopt;
  }

  void add_config(const Path& file) {
    const Config config = load_config(file);
    adopt(config, file.string());
    std::copy_if(config.benchmarks.begin(), config.benchmarks.end(), std::back_inserter(result_.benchmarks),
                 [&](const Benchmark& benchmark) {
                   return benchmark.in_default_suite || config.benchmarks.size() == 1;
                 });
  }

  void adopt(const Config& config, const std::string& file) {
    const bool sets_nothing = config.archs.empty() && config.variants.empty() &&
                              config.settings == Settings{} && !config.compile_rounds;
    if (sets_nothing || file == settings_file_) return;
    if (!settings_file_.empty()) {
      bad_input("{} and {} both give variants or settings; keep them in one", settings_file_, file);
    }
    settings_file_ = file;
    std::vector<Benchmark> benchmarks = std::move(result_.benchmarks);
    result_ = config;
    result_.benchmarks = std::move(benchmarks);
  }

  std::string command_;
  Config result_;
  std::string settings_file_;
};

Strings expanded(const Strings& names, const Path& folder, const Benchmark& benchmark) {
  Strings found;
  for (const std::string& name : names) {
    const Strings matches = files_matching(name, folder);
    if (matches.empty()) {
      bad_input("benchmark {}: there is no {} in {}; paths start at the TOML file's folder", benchmark.name,
                name, folder.string());
    }
    for (const std::string& match : matches) append_new(found, match);
  }
  return found;
}

}  // namespace

Strings files_matching(const std::string& name, const Path& folder) {
  if (fs::exists(fs::absolute(without_tilde(name), folder))) return {without_tilde(name).string()};
  std::string escaped = folder.string();
  for (const char* special : {"\\", "[", "*", "?"})
    escaped = replace_all(escaped, special, std::string("\\") + special);
  Strings names;
  for (const Path& match : expand_glob(escaped + "/" + name))
    names.push_back(match.string().substr(folder.string().size() + 1));
  return names;
}

Path input_path(const Benchmark& benchmark, const std::string& input) {
  const Path own = source_folder(benchmark) / input;
  return fs::exists(own) || benchmark.working_folder.empty()
             ? own
             : without_tilde(benchmark.working_folder) / input;
}

std::vector<Benchmark> built_in_benchmarks() {
  std::vector<Benchmark> all;
  for (const Path& folder : list_folder(data_folder() / "benchmarks")) {
    if (!is_file(folder / "cubench.toml")) continue;
    for (Benchmark& benchmark : load_config(folder / "cubench.toml").benchmarks) {
      benchmark.built_in = true;
      benchmark.folder = folder.filename().string();
      all.push_back(std::move(benchmark));
    }
  }
  return all;
}

Config resolve_targets(const Strings& targets, const std::string& command) {
  Resolver resolver(command);
  if (targets.empty() && is_file("cubench.toml")) resolver.add("cubench.toml");
  for (const std::string& target : targets) resolver.add(target);
  return resolver.finish();
}

Path source_folder(const Benchmark& benchmark) {
  return benchmark.built_in ? real_path(data_folder() / "benchmarks" / benchmark.folder)
                            : without_tilde(benchmark.folder);
}

void find_files(Benchmark& benchmark, const Path& folder) {
  if (!benchmark.compile_commands.empty()) {
    // Its `sources` choose among the file's entries.
    if (is_file(fs::absolute(benchmark.compile_commands, folder))) return;
    bad_input("benchmark {}: there is no {} in {}", benchmark.name, benchmark.compile_commands,
              folder.string());
  }
  const Strings given = benchmark.sources;
  benchmark.sources = expanded(benchmark.sources, folder, benchmark);
  if (benchmark.sources != given) benchmark.source_patterns = given;
  benchmark.optional_sources = expanded(benchmark.optional_sources, folder, benchmark);
  std::erase_if(benchmark.sources,
                [&](const std::string& source) { return has(benchmark.optional_sources, source); });
  benchmark.inputs = expanded(benchmark.inputs, folder, benchmark);
  if (!benchmark.stdin_file.empty())
    append_new(benchmark.inputs, expanded({benchmark.stdin_file}, folder, benchmark)[0]);
  for (const std::string& input : benchmark.inputs) {
    if (Path(input).is_absolute() || has(split(input, '/'), "..")) {
      bad_input(
          "benchmark {}: the input {} must lie under {}, so that it can travel with the run; give a "
          "file that stays where it is in args, by its full path",
          benchmark.name, input, folder.string());
    }
  }
  if (benchmark.is_project() && !is_folder(fs::absolute(benchmark.project_folder(), folder))) {
    bad_input("benchmark {}: there is no folder {} in {}", benchmark.name, benchmark.project_folder(),
              folder.string());
  }
  for (const std::string& source : benchmark.sources) {
    if (real_path(folder / source).string().find_first_of("$`\"\\\n") != std::string::npos) {
      bad_input("{}: nvcc gives paths to a shell, so they cannot hold $ ` \" or \\; rename it",
                (folder / source).string());
    }
  }
}

Strings listed_cases(const Benchmark& benchmark) {
  return benchmark.built_in
             ? split(read_if_present(source_folder(benchmark) / "cases.txt").value_or(""), '\n')
             : Strings{};
}

std::vector<Path> configured_toolchain_paths() {
  std::vector<Path> paths;
  if (!is_file(config_folder() / "toolchains.toml")) return paths;
  const TomlTable file = TomlTable::from_file(config_folder() / "toolchains.toml");
  file.allow_only({"paths"});
  for (const std::string& name : file.texts("paths")) {
    paths.push_back(fs::absolute(without_tilde(std::string(trim(name))), config_folder()));
    if (!fs::exists(paths.back()))
      bad_input("{}: there is no {}; correct or remove it", file.where("paths"), name);
  }
  return paths;
}

Strings build_files_in(const Path& folder) {
  // A Makefile beside CMakeCache.txt is only CMake's output, and a build.ninja beside a setup.py often is
  // that's.
  Strings names =
      is_file(folder / "CMakeCache.txt") ? Strings{} : Strings{"GNUmakefile", "makefile", "Makefile"};
  append(names, {"CMakeLists.txt", "meson.build", "setup.py", "build.ninja", "build.sh"});
  std::erase_if(names, [&](const std::string& name) { return !is_file(folder / name); });
  return names;
}

std::optional<Benchmark> project_in(const Path& folder) {
  const Strings files = build_files_in(folder);
  if (files.empty()) return std::nullopt;
  Benchmark benchmark = for_folder(folder);
  const std::string& file = benchmark.build_file = files[0];
  if (file == "setup.py") benchmark.build = "python3 setup.py build_ext --inplace";
  if (file == "build.sh") benchmark.build = is_program(folder / file) ? "./build.sh" : "bash build.sh";
  std::string& top = !benchmark.build.empty()   ? benchmark.build_in
                     : file == "CMakeLists.txt" ? benchmark.cmake
                     : file == "meson.build"    ? benchmark.meson
                     : file == "build.ninja"    ? benchmark.ninja
                                                : benchmark.make;
  top = ".";
  return benchmark;
}

bool is_source(const Path& file) {
  return has(Strings{".cu", ".cpp", ".cc", ".cxx", ".c"}, file.extension().string());
}

}  // namespace cubench
