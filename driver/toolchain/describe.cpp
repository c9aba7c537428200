#include "toolchain/describe.hpp"

#include "base/hash.hpp"
#include "base/pattern.hpp"
#include "base/process.hpp"
#include "store/json.hpp"
#include "toolchain/environment.hpp"
#include "toolchain/family.hpp"

namespace cubench {
namespace {

std::string identity_of(const Strings& parts) {
  Hasher hasher;
  for (const std::string& part : parts) hasher.add_identity(part);
  return hasher.digest();
}

template <class Value>
std::optional<Value> cached(const char* kind, const Path& program, Value (*describe)(const Path&)) {
  const Path file =
      cache_folder() / "tools" /
      Hasher().add(kind, CUBENCH_VERSION).add_identity(program).add_identity(own_executable()).digest();
  std::optional<Value> value = read_cached<Value>(file);
  if (value && value->identity == identity_of(value->parts)) return value;
  value = describe(program);
  if (value->version.empty()) return std::nullopt;
  value->parts.push_back(program.string());
  value->identity = identity_of(value->parts);
  write_file(file, as_json(*value));
  return value;
}

void describe_gcc(Tool& tool) {
  const auto file_named = [&](const std::string& option) {
    const std::string answer = ask_tool({tool.path, option});
    return find_program(answer).value_or(answer);
  };
  tool.version = ask_tool({tool.path, "-dumpfullversion"});
  tool.target = ask_tool({tool.path, "-dumpmachine"});
  const std::string sysroot = ask_tool({tool.path, "-print-sysroot"});
  if (!sysroot.empty()) tool.sysroot = real_path(sysroot).string();
  tool.gcc_folder = real_path(file_named("-print-libgcc-file-name")).parent_path().string();
  const Path runtime = real_path(file_named("-print-file-name=libstdc++.so"));
  tool.runtime_folder = runtime.parent_path().string();
  tool.parts = {runtime.string()};
  for (const char* part : {"cc1plus", "as", "ld"}) {
    tool.parts.push_back(file_named(std::string("-print-prog-name=") + part).string());
  }
}

Tool tool_at(const Path& program) {
  static const Pattern ptxas(R"((?s)^ptxas: NVIDIA.*release [\d.]+, V([\d.]+))");
  Tool tool;
  tool.path = program.string();
  const std::string banner = ask_tool({tool.path, "--version"});
  for (const Family* family : compiler_families()) {
    if (!family->recognise(banner, tool)) continue;
    tool.name = family->name();
    return tool;
  }
  if (ptxas.found_in(banner)) {
    tool.name = "ptxas";
    tool.version = ptxas.capture(banner);
  } else if (contains(banner, "Free Software Foundation") && contains(banner, "There is NO")) {
    tool.name = "g++";
    describe_gcc(tool);
    if (!is_folder(tool.gcc_folder) || !to_number(tool.version.substr(0, 1))) tool.version.clear();
  }
  return tool;
}

Toolkit toolkit_at(const Path& nvcc) {
  static const Pattern newest_gcc(R"(#if __GNUC__ > (\d+))");
  const std::optional<Tool> tool = describe_tool(nvcc);
  if (!tool || tool->name != "nvcc") return {};
  Environment environment = build_environment();
  environment.erase("LD_LIBRARY_PATH");
  // Even a dry run asks gcc about itself, and the only gcc may be the one that was installed beside nvcc.
  environment["PATH"] += ":" + nvcc.parent_path().string() + ":/usr/bin";
  const std::string output =
      ask_tool({nvcc.string(), "--dryrun", "--allow-unsupported-compiler", "-E", "-x", "cu", "/dev/null"},
               environment);
  Toolkit toolkit = parse_dry_run(output, environment["PATH"]);
  if (toolkit.root.empty()) return {};
  toolkit.nvcc = nvcc.string();
  toolkit.version = tool->version;
  toolkit.archs = split(ask_tool({nvcc.string(), "--list-gpu-code"}, environment), '\n');
  const std::string own_path =
      toolkit.profile["PATH"] + ":" + toolkit.profile["CICC_PATH"] + ":" + toolkit.root + "/bin";
  for (const char* name : {"ptxas", "cicc", "cudafe++", "fatbinary", "nvlink"}) {
    toolkit.parts.push_back(
        find_program(name, own_path).value_or(Path(toolkit.root) / "bin" / name).string());
  }
  toolkit.ptxas = (real_path(Path(toolkit.parts[toolkit.parts.size() - 5]).parent_path()) / "ptxas").string();
  toolkit.parts.push_back(toolkit.profile["NVVMIR_LIBRARY_DIR"] + "/libdevice.10.bc");
  for (const std::string& folder : toolkit.library_folders)
    toolkit.parts.push_back(folder + "/libcudart_static.a");
  const std::string limits = read_if_present(Path(toolkit.include_folder) / "crt/host_config.h").value_or("");
  toolkit.newest_gcc = static_cast<int>(to_number(newest_gcc.capture(limits)).value_or(0));
  return toolkit;
}

}  // namespace

std::string ask_tool(const Strings& words, Environment environment) {
  const Finished finished = run_process({words, std::move(environment), "/", std::chrono::seconds(30)});
  return std::string(trim(finished.output + finished.errors));
}

Toolkit parse_dry_run(std::string_view output, const std::string& path) {
  static const Pattern setting(R"(^#\$ (\w+)=(.*)$)");
  Toolkit toolkit;
  std::string here;
  for (const Strings& match : setting.find_all(output)) {
    if (match[1] == "_HERE_") here = match[2];
    if (!match[1].starts_with('_')) toolkit.profile[match[1]] = trim(match[2]);
  }
  if (here.empty()) return toolkit;
  toolkit.root = real_path(here).parent_path().string();
  toolkit.parts = {here + "/nvcc", here + "/nvcc.profile"};
  for (const char* name : {"PATH", "LD_LIBRARY_PATH"}) {
    std::string& value = toolkit.profile[name];
    if (name == std::string("PATH") && value.ends_with(path)) value.resize(value.size() - path.size());
    value = join(split(value, ':'), ":");
  }
  std::erase_if(toolkit.profile, [](const auto& entry) { return entry.second.empty(); });

  const auto folders = [&](const char* name, const char* option) {
    Strings found;
    for (const std::string& word : split_words(toolkit.profile.contains(name) ? toolkit.profile[name] : "")) {
      if (word.starts_with(option) && !word.ends_with("/stubs"))
        append_new(found, real_path(word.substr(2)).string());
    }
    return found;
  };
  // Debian's packages put the headers in /usr/include, so its profile names no folder.
  const Strings includes = folders("INCLUDES", "-I");
  toolkit.include_folder = includes.empty() ? "/usr/include" : includes[0];
  toolkit.library_folders = folders("LIBRARIES", "-L");
  // Wheels have lib/ where the profile says lib64/. The HPC SDK keeps cuBLAS and its kin in
  // math_libs/VERSION.
  const Path root = toolkit.root;
  if (!toolkit.library_folders.empty() && !is_folder(toolkit.library_folders[0])) {
    toolkit.library_folders = {(root / "lib").string()};
  }
  const Path math = root.parent_path().parent_path() / "math_libs" / root.filename() / "lib64";
  if (is_folder(math)) toolkit.library_folders.push_back(real_path(math).string());
  return toolkit;
}

std::optional<Tool> describe_tool(const Path& program) {
  return cached<Tool>("tool", program, tool_at);
}

std::optional<Toolkit> describe_toolkit(const Path& nvcc) {
  return cached<Toolkit>("toolkit", nvcc, toolkit_at);
}

}  // namespace cubench
