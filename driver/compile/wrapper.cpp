#include "compile/wrapper.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "base/error.hpp"
#include "base/pattern.hpp"
#include "compile/facade.hpp"
#include "config/targets.hpp"
#include "store/json.hpp"
#include "toolchain/environment.hpp"
#include "toolchain/family.hpp"

namespace cubench {
namespace {

const Strings& host_names() {
  static const Strings names{"cc", "gcc", "c++", "g++"};
  return names;
}

int compile_host_code(const View& view, Language language, const Strings& arguments) {
  const Toolchain& toolchain = view.toolchain;
  const bool compared = is_file(view.folder / "host_is_compared");
  const Strings start = compared ? family_of(toolchain).host_command(toolchain, language, {})
                                 : kNvcc.host_command(toolchain, language, {});
  Strings words = start;
  append(words, arguments);
  if (compared && !view.configuring) {  // the variant's flags come last, and so win
    const Strings all = family_of(toolchain).host_command(
        toolchain, language, parse_flags(toolchain.spec.flags, Origin::variant, "/"));
    words.insert(words.end(), all.begin() + std::ssize(start), all.end());
  }
  const auto source = std::find_if(arguments.begin(), arguments.end(),
                                   [](const std::string& word) { return is_source(word) && is_file(word); });
  const auto output = std::find(arguments.begin(), arguments.end(), "-o");
  const bool only_reads = has(arguments, "-E") || has(arguments, "-M") || has(arguments, "-MM");
  const bool links = !has(arguments, "-c") && output != arguments.end();
  if (view.configuring || only_reads || (source == arguments.end() && !links)) become(words);

  Command command{words};
  command.own_group = false;
  command.timeout = kNoTimeout;
  const Finished finished = run_process(command);
  std::fputs((finished.output + finished.errors).c_str(), stderr);
  WrappedCall call;
  const bool compiles = source != arguments.end();
  call.compile.source = compiles ? real_path(*source).string() : std::string(kLinkItem);
  call.compile.error = finished.ok() ? "" : first_error(finished);
  call.compile.samples = {{finished.cpu,
                           finished.wall,
                           static_cast<double>(finished.peak_memory),
                           {{compiles ? "host" : "link", finished.cpu}}}};
  record_call(view, call,
              arguments.end() - output > 1 ? Path(output[1])
              : compiles                   ? Path(*source).stem().string() + ".o"
                                           : "");
  return finished.status;
}

}  // namespace

void make_view(const Path& view, const Toolchain& toolchain, const Strings& flags, bool host_is_compared) {
  const Toolkit& toolkit = toolchain.toolkit;
  write_file(view / "toolchain.json", as_json(toolchain));
  write_file(view / "flags", quote_words(flags));
  if (host_is_compared) write_file(view / "host_is_compared", "");
  for (const char* folder : {"bin", "calls", "targets"}) fs::create_directories(view / folder);
  Strings names = host_names();
  append(names, {"nvcc", "cubench-shell"});
  for (const std::string& name : names) fs::create_symlink(own_executable(), view / "bin" / name);
  for (const char* name : {"ptxas", "nvlink", "fatbinary", "bin2c", "cuobjdump", "nvdisasm"}) {
    const Path tool = Path(toolkit.ptxas).parent_path() / name;
    if (is_file(tool)) fs::create_symlink(tool, view / "bin" / name);
  }
  const Path libraries =
      toolkit.library_folders.empty() ? Path(toolkit.root) / "lib" : toolkit.library_folders[0];
  fs::create_symlink(toolkit.include_folder, view / "include");
  for (const char* name : {"lib", "lib64"}) fs::create_symlink(libraries, view / name);
  for (const char* name : {"nvvm", "extras"}) fs::create_symlink(Path(toolkit.root) / name, view / name);
  fs::create_symlink("..", view / "targets" / libraries.parent_path().filename());
}

Environment view_environment(const Path& view, const Toolchain& toolchain, bool configuring) {
  Environment environment = build_environment(toolchain.spec);
  environment["CUBENCH_VIEW"] = view.string();
  environment["PATH"] = (view / "bin").string() + ":" + environment["PATH"];
  environment["TMPDIR"] = (view / "calls").string();
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CUDA_DIR", "CUDA_ROOT", "CUDA_INSTALL_PATH"}) {
    environment[name] = view.string();
  }
  if (configuring) {
    environment["CUBENCH_CONFIGURING"] = "1";
  } else {
    environment["NVCC_PREPEND_FLAGS"] = kBypassMark;
  }
  return environment;
}

std::vector<WrappedCall> recorded_calls(const Path& view) {
  std::vector<WrappedCall> calls;
  for (const Path& file : list_folder(view / "calls")) {
    if (file.extension() == ".call") calls.push_back(parse_json<WrappedCall>(read_file(file), file.string()));
  }
  return calls;
}

std::string redirected(const std::string& command, const Path& view) {
  if (!contains(command, "/nvcc") && !contains(command, "/cuda")) return command;
  static const Pattern nvcc(R"re((?<![^\s"'`;|&(=])/[^\s"'`;|&()=]*(?<=/)nvcc(?![-./\w]))re");
  static const Pattern toolkit(
      R"re(((?<![^\s"'`;|&(=:,])(?:-[IL]|-isystem)?)/+(?:usr/local|opt)/cuda(?:-[\d.]+)?(?![-.\w]))re");
  return toolkit.replace(nvcc.replace(command, (view / "bin/nvcc").string()), "${1}" + view.string());
}

std::optional<int> stand_in_for_tool(const std::string& name, const Strings& arguments) {
  const Path folder = variable("CUBENCH_VIEW");
  if (folder.empty() || (name != "nvcc" && name != "cubench-shell" && !has(host_names(), name)))
    return std::nullopt;
  if (name == "cubench-shell") {
    Strings words{find_program("bash").value_or("/bin/sh").string()};
    for (const std::string& argument : arguments) words.push_back(redirected(argument, folder));
    become(words);
  }
  const View view{folder, parse_json<Toolchain>(read_file(folder / "toolchain.json"), "the toolchain"),
                  split_words(read_file(folder / "flags")), !variable("CUBENCH_CONFIGURING").empty()};
  // The real tools must not find the view again.
  Strings path = split(variable("PATH"), ':');
  std::erase(path, (folder / "bin").string());
  setenv("PATH", join(path, ":").c_str(), 1);
  unsetenv("NVCC_PREPEND_FLAGS");
  if (name == "nvcc") return act_as_nvcc(view, arguments);
  return compile_host_code(view, name.ends_with("cc") ? Language::c : Language::cxx, arguments);
}

}  // namespace cubench
