#include "config/config.hpp"

#include "base/error.hpp"
#include "base/pattern.hpp"

namespace cubench {
namespace {

Strings keys(std::string_view names) {
  return split(names, ' ');
}

std::string trimmed(const TomlTable& table, const std::string& key) {
  return std::string(trim(table.text(key)));
}

Strings trimmed_list(Strings values) {
  for (std::string& value : values) value = std::string(trim(value));
  std::erase(values, "");
  return values;
}

// "-Xptxas -O2" as one element of a list is two words, as it would be in one string. A value attached to
// its option, as in "-I/my folder" or "-DNAME=a b", stays whole.
Strings flags_of(const TomlTable& table) {
  static const Pattern separate(R"(\A(-[IL]|-(?![IL])[-\w]+)\s)");
  Strings flags;
  for (const std::string& flag : trimmed_list(table.words("flags"))) {
    if (separate.found_in(flag) || contains(flag, " -")) {
      append(flags, split_words(flag));
    } else {
      flags.push_back(flag);
    }
  }
  return flags;
}

// A program named by a relative path is relative to the config.
std::string anchored(const std::string& program, const Path& folder) {
  const Path path = without_tilde(program);
  return contains(program, "/") && path.is_relative() ? (folder / path).lexically_normal().string()
                                                      : path.string();
}

Environment environment_of(const TomlTable& table) {
  Environment values = table.pairs("env");
  for (const auto& [name, value] : values) {
    if (name.empty() || contains(name, "="))
      bad_input("{}: \"{}\" cannot name a variable", table.where("env"), name);
  }
  return values;
}

Strings passed_variables(const TomlTable& table) {
  static const Pattern form(R"(\A[A-Za-z_]\w*\z)");
  Strings names = trimmed_list(table.words("pass_env"));
  // The entry is not shown: it may be NAME=SECRET.
  if (!std::ranges::all_of(names, [](const std::string& name) { return form.found_in(name); }))
    bad_input("{} takes only variables' names, such as [\"HF_TOKEN\"]; `env` takes values",
              table.where("pass_env"));
  return names;
}

VariantSpec variant_from(const TomlTable& table, const Path& folder) {
  table.allow_only(keys("name toolchain flags host_compiler ptxas ptx_filter env pass_env raw_defaults rev"));
  VariantSpec spec;
  spec.name = trimmed(table, "name");
  spec.toolchain = trimmed(table, "toolchain");
  spec.rev = trimmed(table, "rev");
  if (spec.rev.starts_with("./") || spec.rev.starts_with("../"))
    spec.rev = with_tilde(anchored(spec.rev, folder));
  if (spec.toolchain.empty() && !spec.rev.empty()) spec.toolchain = kUsualToolchain;
  if (spec.toolchain.empty())
    bad_input("{}: a variant needs a toolchain, such as toolchain = \"nvcc\"", table.where());
  if (spec.toolchain.starts_with('.')) spec.toolchain = anchored(spec.toolchain, folder);
  spec.flags = flags_of(table);
  spec.host_compiler = anchored(trimmed(table, "host_compiler"), folder);
  spec.ptxas = anchored(trimmed(table, "ptxas"), folder);
  spec.ptx_filter = table.words("ptx_filter");
  // The filter runs in other folders, so a script among its words is pinned too.
  for (std::string& word : spec.ptx_filter) {
    const bool is_command = &word == spec.ptx_filter.data() && !contains(word, "/");
    if (!is_command && is_file(folder / word)) word = fs::absolute(word, folder).lexically_normal().string();
  }
  spec.env = environment_of(table);
  spec.pass_env = passed_variables(table);
  spec.raw_defaults = table.boolean("raw_defaults", false);
  return spec;
}

void read_building(const TomlTable& table, Benchmark& benchmark) {
  benchmark.sources = trimmed_list(table.texts("sources"));
  benchmark.optional_sources = trimmed_list(table.texts("optional_sources"));
  benchmark.flags = flags_of(table);
  for (const std::string& folder : trimmed_list(table.texts("include")))
    benchmark.flags.push_back("-I" + folder);
  for (const std::string& library : trimmed_list(table.texts("libraries"))) {
    const bool is_path = contains(library, "/") || library.ends_with(".a") || library.ends_with(".so");
    benchmark.flags.push_back(is_path || library.starts_with('-') ? library : "-l" + library);
  }
  if (table.boolean("separable", false)) benchmark.flags.emplace_back("-rdc=true");
  benchmark.make = trimmed(table, "make");
  benchmark.cmake = trimmed(table, "cmake");
  benchmark.meson = trimmed(table, "meson");
  benchmark.ninja = trimmed(table, "ninja");
  benchmark.build = trimmed(table, "build");
  benchmark.build_in = trimmed(table, "build_in");
  if (benchmark.build.empty() && !benchmark.build_in.empty())
    bad_input("{} is the folder of a `build` command, and there is none", table.where("build_in"));
  if (!benchmark.build.empty() && benchmark.build_in.empty()) benchmark.build_in = ".";
  benchmark.compile_commands = trimmed(table, "compile_commands");
  benchmark.build_args = table.words("build_args");
  benchmark.git = trimmed(table, "git");
  benchmark.rev = trimmed(table, "rev");
  if (table.has_key("build_timeout")) {
    benchmark.build_timeout = parse_duration(table.text("build_timeout"), table.where("build_timeout"));
  }
  const std::string sources = join(benchmark.sources, "") + benchmark.compile_commands;
  const Strings ways{sources,         benchmark.make,  benchmark.cmake,
                     benchmark.meson, benchmark.ninja, benchmark.build};
  if (std::ranges::count(ways, "") != std::ssize(ways) - 1) {
    bad_input("{}: a benchmark needs one of sources, make, cmake, meson, ninja, build and compile_commands",
              table.where());
  }
  if (benchmark.git.empty() != benchmark.rev.empty()) {
    bad_input("{}: git and rev go together, so that every run builds the same source", table.where());
  }
}

void read_running(const TomlTable& table, Benchmark& benchmark) {
  benchmark.run = table.words("run");
  benchmark.args = table.words("args");
  benchmark.launcher = table.words("launcher");
  benchmark.inputs = trimmed_list(table.texts("inputs"));
  benchmark.stdin_file = trimmed(table, "stdin");
  benchmark.env = environment_of(table);
  benchmark.pass_env = passed_variables(table);
  benchmark.gpu = table.boolean("gpu", true);
  benchmark.multi_gpu = table.boolean("multi_gpu", false);
  benchmark.trace = table.boolean("trace", true);
  if (table.has_key("timeout"))
    benchmark.timeout = parse_duration(table.text("timeout"), table.where("timeout"));
  benchmark.memory_limit = table.number("memory_gb", 0) * 1e9;
}

void read_checks(const TomlTable& table, Benchmark& benchmark) {
  const auto pattern = [&](const char* key) {
    std::string expression = table.text(key);
    const Pattern compiled(expression, table.where(key));
    return expression;
  };
  benchmark.time = pattern("time");
  benchmark.time_unit = trimmed(table, "time_unit");
  benchmark.pass = pattern("pass");
  if (table.has_key("fail")) benchmark.fail = pattern("fail");
  benchmark.compare = pattern("compare");
  benchmark.compare_file = trimmed(table, "compare_file");
  benchmark.tolerance = table.number("tolerance", 0);
  benchmark.may_differ = table.boolean("may_differ", false);
  if (!benchmark.time_unit.empty() && !time_unit(benchmark.time_unit)) {
    bad_input("{} must be ns, us, ms or s", table.where("time_unit"));
  }
  if (benchmark.time.empty()) return;
  const Pattern time(benchmark.time);
  const size_t groups = time.groups() - (time.named_group("case") ? 1 : 0);
  if (groups == 0 || (groups == 1 && benchmark.time_unit.empty())) {
    bad_input(
        "{} needs a group for the number and one for the unit, as in 'took ([0-9.]+) (ms)', or time_unit",
        table.where("time"));
  }
}

Benchmark benchmark_from(const TomlTable& table, const Path& folder) {
  table.allow_only(
      keys("name description default sources optional_sources flags include libraries separable make cmake "
           "meson ninja build build_in compile_commands build_args build_timeout git rev "
           "run args launcher inputs stdin env pass_env gpu multi_gpu trace timeout memory_gb "
           "time time_unit pass fail compare compare_file tolerance may_differ"));
  Benchmark benchmark;
  benchmark.folder = with_tilde(folder);
  benchmark.description = table.text("description");
  benchmark.in_default_suite = table.boolean("default", true);
  read_building(table, benchmark);
  read_running(table, benchmark);
  read_checks(table, benchmark);
  benchmark.name = trimmed(table, "name");
  if (benchmark.name.empty() && !benchmark.git.empty() && benchmark.project_folder() == ".")
    benchmark.name = Pattern(R"(([^/:?#]+?)(?:\.git)?/*(?:[?#].*)?\z)").capture(benchmark.git);
  if (benchmark.name.empty() && !benchmark.compile_commands.empty())
    benchmark.name = name_of_database(folder / benchmark.compile_commands);
  if (benchmark.name.empty()) {
    benchmark.name = benchmark.is_project()
                         ? real_path(folder / benchmark.project_folder()).filename().string()
                         : Path(benchmark.sources[0]).stem().string();
  }
  return benchmark;
}

Settings settings_from(const TomlTable& file) {
  Settings settings;
  if (file.has_key("threshold"))
    settings.threshold = parse_percentage(file.text("threshold"), file.where("threshold"));
  if (file.has_key("budget")) settings.budget = parse_duration(file.text("budget"), file.where("budget"));
  settings.seed = static_cast<std::uint64_t>(std::min(file.number("seed", 1), 0x1p53));
  settings.filters = trimmed_list(file.texts("filter"));
  settings.full = file.boolean("full", false);
  if (file.has_key("method")) settings.method = parse_method(trimmed(file, "method"), file.where("method"));
  settings.baseline = trimmed(file, "baseline");
  settings.file_rules = trimmed_list(file.texts("fail_on"));
  return settings;
}

}  // namespace

std::string name_of_database(const Path& file) {
  const Path folder = real_path(fs::absolute(file).parent_path());
  const bool is_build_folder =
      contains(folder.filename().string(), "build") || is_file(folder / "CMakeCache.txt");
  return (is_build_folder ? folder.parent_path() : folder).filename().string();
}

MethodChoice parse_method(const std::string& name, std::string_view where) {
  const std::optional<MethodChoice> method = from_name<MethodChoice>(name);
  if (!method) bad_input("{}: \"{}\" is not a method; write auto, replay or process", where, name);
  return *method;
}

Config parse_config(const TomlTable& file, const Path& folder) {
  file.allow_only(keys(
      "arch variant benchmark threshold budget seed filter full method baseline fail_on compile_rounds"));
  Config config;
  config.archs = parse_archs(file.texts("arch"), file.where("arch"));
  config.settings = settings_from(file);
  if (file.has_key("compile_rounds")) {
    const double rounds = file.number("compile_rounds", 0);
    if (rounds < 1 || rounds > 1000) bad_input("{} must be from 1 to 1000", file.where("compile_rounds"));
    config.compile_rounds = static_cast<int>(rounds);
  }
  for (const TomlTable& table : file.tables("variant"))
    config.variants.push_back(variant_from(table, folder));
  for (const TomlTable& table : file.tables("benchmark"))
    config.benchmarks.push_back(benchmark_from(table, folder));
  return config;
}

Config load_config(const Path& file) {
  const TomlTable table = TomlTable::from_file(file);
  if (table.keys().empty()) bad_input("{} is empty; `cubench init` writes a first one", file.string());
  return parse_config(table, real_path(fs::absolute(file).parent_path()));
}

VariantSpec parse_variant(const std::string& text) {
  VariantSpec spec;
  std::string_view rest = trim(text);
  const size_t equals = rest.find('=');
  if (equals != std::string_view::npos && !contains(rest.substr(0, equals), " -") &&
      !is_file(std::string(rest))) {
    spec.name = trim(rest.substr(0, equals));
    rest.remove_prefix(equals + 1);
  }
  const std::string whole(trim(rest));
  spec.flags = is_file(whole) ? Strings{whole} : split_words(whole);  // a compiler's path may hold spaces
  if (spec.flags.empty() || spec.flags[0].starts_with('-')) {
    bad_input("-t '{}': a variant is '[LABEL=]TOOLCHAIN [FLAG...]', such as 'fast=nvcc --use_fast_math'",
              text);
  }
  spec.toolchain = spec.flags[0];
  spec.flags.erase(spec.flags.begin());
  spec.raw_defaults = std::erase(spec.flags, "--raw-defaults") > 0;
  return spec;
}

Strings parse_archs(const Strings& given, const std::string& where) {
  static const Pattern form(R"((?i)\A(?:sm_?|compute_)?(\d{1,2})\.?(\d)([af]?)\z)");
  Strings archs;
  for (const std::string& name : split(replace_all(join(given, ","), " ", ","), ',')) {
    const std::optional<Strings> parts = form.find(name);
    if (!parts) bad_input("{}: \"{}\" is not an architecture; write one such as sm_90", where, name);
    append_new(archs,
               "sm_" + (*parts)[1] + (*parts)[2] + replace_all(replace_all((*parts)[3], "A", "a"), "F", "f"));
  }
  return archs;
}

}  // namespace cubench
