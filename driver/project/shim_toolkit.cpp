#include "project/shim_toolkit.hpp"

#include <unistd.h>

#include "base/format.hpp"
#include "base/pattern.hpp"
#include "inspect/elf.hpp"
#include "store/json.hpp"
#include "toolchain/discover.hpp"
#include "toolchain/environment.hpp"

namespace cubench {
namespace {

void link_if_new(const Path& target, const Path& link) {
  if (fs::exists(target) && !fs::exists(fs::symlink_status(link))) fs::create_symlink(target, link);
}

void link_libraries(const Path& from, const Path& to) {
  for (const Path& file : list_folder(from)) {
    if (file.filename().string().starts_with("lib")) link_if_new(file, to / file.filename());
  }
}

// The driver belongs to no toolkit, so one that comes without its stub may borrow another's.
void link_stubs(const Toolkit& own, const Path& to) {
  fs::create_directories(to);
  for (const std::string& folder : own.library_folders) link_libraries(Path(folder) / "stubs", to);
  if (is_file(to / "libcuda.so")) return;
  static const Inventory inventory = discover();
  for (const Toolkit& toolkit : inventory.toolkits) {
    for (const std::string& folder : toolkit.library_folders) {
      for (const char* name : {"libcuda.so", "libnvidia-ml.so"})
        link_if_new(Path(folder) / "stubs" / name, to / name);
    }
  }
}

}  // namespace

const Strings& host_compiler_names() {
  static const Strings names{"cc", "gcc", "c++", "g++"};
  return names;
}

const Strings& named_host_compilers() {
  static const Strings names{"clang", "clang++"};
  return names;
}

void make_shim_toolkit(const ShimToolkit& shim) {
  const Toolkit& toolkit = shim.toolchain.toolkit;
  const Path& top = shim.folder;
  write_file(top / "toolchain.json", as_json(shim.toolchain));
  write_file(top / "session.json", as_json(shim.session));
  write_file(top / "flags", quote_words(shim.flags));
  if (shim.host_is_compared) write_file(top / "host_is_compared", "");
  for (const char* folder : {"bin", "shims", "calls", "tmp", "lib"}) fs::create_directories(top / folder);
  Strings names = host_compiler_names();
  names.emplace_back(kGpuCompilerName);
  for (const std::string& name : names) fs::create_symlink(own_executable(), top / "bin" / name);
  names = named_host_compilers();
  names.emplace_back(kConfineName);
  for (const std::string& name : names) fs::create_symlink(own_executable(), top / "shims" / name);
  for (const char* name : {"ptxas", "nvlink", "fatbinary", "bin2c", "cuobjdump", "nvdisasm", "nvprune"})
    link_if_new(Path(toolkit.ptxas).parent_path() / name, top / "bin" / name);

  link_if_new(toolkit.include_folder, top / "include");
  for (const std::string& folder : toolkit.library_folders) link_libraries(folder, top / "lib");
  link_stubs(toolkit, top / "lib/stubs");
  fs::create_symlink("lib", top / "lib64");
  for (const char* target : {"x86_64-linux", "sbsa-linux", "aarch64-linux"}) {
    fs::create_directories(top / "targets" / target);
    for (const char* name : {"include", "lib"}) link_if_new(top / name, top / "targets" / target / name);
  }
  for (const char* name : {"nvvm", "extras", "samples", "version.json", "version.txt"})
    link_if_new(Path(toolkit.root) / name, top / name);
}

Environment shim_environment(const ShimToolkit& shim) {
  Environment environment = build_environment(shim.toolchain.spec);
  const std::string top = shim.folder.string();
  environment["CUBENCH_TOOLKIT"] = top;
  environment["TMPDIR"] = top + "/tmp";
  for (const auto& [name, folders] :
       {std::pair{"PATH", top + "/bin"}, {"LIBRARY_PATH", formatted("{0}/lib:{0}/lib/stubs", top)}}) {
    environment[name] = folders + (environment[name].empty() ? "" : ":" + environment[name]);
  }
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CUDA_DIR", "CUDA_ROOT", "CUDA_INSTALL_PATH"})
    environment[name] = top;
  if (shim.configuring) environment["CUBENCH_CONFIGURING"] = "1";
  return environment;
}

std::optional<ShimToolkit> enter_shim_toolkit() {
  const Path folder = variable("CUBENCH_TOOLKIT");
  if (folder.empty()) return std::nullopt;
  setenv("CUBENCH_TOOLKIT", "", 1);
  Strings path = split(variable("PATH").empty() ? "/usr/bin:/bin" : variable("PATH"), ':');
  std::erase(path, (folder / "bin").string());
  setenv("PATH", join(path, ":").c_str(), 1);
  return ShimToolkit{
      .folder = folder,
      .toolchain = parse_json<Toolchain>(read_file(folder / "toolchain.json"), "the toolchain"),
      .flags = split_words(read_file(folder / "flags")),
      .session = parse_json<ShimSession>(read_file(folder / "session.json"), "the build's session"),
      .host_is_compared = is_file(folder / "host_is_compared"),
      .configuring = !variable("CUBENCH_CONFIGURING").empty()};
}

std::string redirected(const std::string& argument, const Path& shim) {
  // Group 1 is the option that the path is attached to.
  static const Pattern toolkit(
      R"re(((?<![^\s"'=:,])(?:-[IL]|-isystem)?)/+(?:usr/local|opt)/cuda(?:-[\d.]+)?(?![-.\w]))re");
  if (!contains(argument, "/cuda")) return argument;
  // A shim toolkit that itself lies under such a folder must not be pointed at again.
  const std::string mark = "\x01";
  return replace_all(toolkit.replace(replace_all(argument, shim.string(), mark), "${1}" + mark), mark,
                     shim.string());
}

Strings with_own_toolkit(const Strings& arguments, const Path& shim) {
  static const Pattern folder_option(R"(\A(-I|-L|-isystem)=?(.*)\z)");
  const Path headers = real_path(shim / "include");
  Strings words;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    const std::optional<Strings> option = folder_option.find(word);
    if (!option) {
      const std::string name = Path(word).filename().string();
      const bool is_runtime =
          word.starts_with('/') && (name.starts_with("libcudart") || name == "libcudadevrt.a");
      words.push_back(is_runtime && is_file(shim / "lib" / name) ? (shim / "lib" / name).string() : word);
      continue;
    }
    const bool is_apart = (*option)[2].empty() && i + 1 < arguments.size();
    const Path folder = is_apart ? arguments[++i] : (*option)[2];
    if ((*option)[1] == "-L") {
      if (is_file(folder / "libcudart_static.a") || is_file(folder / "libcudart.so"))
        words.push_back("-L" + (shim / "lib").string());
    } else if (is_file(folder / "crt/host_config.h") && real_path(folder) != headers &&
               folder != "/usr/include") {
      // Compilers search every -I before any system folder, which the toolkit's own may be.
      for (const Path& next : {headers, headers / "cccl", folder}) {
        if (is_folder(next) && next != "/usr/include") append(words, {"-isystem", next.string()});
      }
      continue;
    }
    append(words, is_apart ? Strings{word, arguments[i]} : Strings{word});
  }
  return words;
}

Strings prefix_maps(const ShimToolkit& shim, const Strings& arguments) {
  const ShimSession& session = shim.session;
  if (!contains(join(arguments, " "), session.top)) return {};
  Strings options;
  for (const std::string& folder : {session.top, session.project}) {
    options.push_back(formatted("-fmacro-prefix-map={}/={}/", folder,
                                Path(folder).lexically_relative(session.run_folder).string()));
  }
  return options;
}

void record_call(const ShimToolkit& shim, RecordedCall call, const Path& output) {
  const Path stem =
      shim.folder / "calls" / formatted("{:020}-{}", Clock::now().time_since_epoch().count(), getpid());
  if (!output.empty()) call.output = real_path(fs::absolute(output)).string();
  // Kept apart, because a build may move or delete its objects.
  if (const std::string code = call.compile.error.empty() ? gpu_code_in(output) : ""; !code.empty()) {
    call.gpu_code_file = stem.string() + ".code";
    write_file(call.gpu_code_file, code);
  }
  write_file(stem.string() + ".call", as_json(call));
}

std::vector<RecordedCall> recorded_calls(const Path& shim) {
  std::vector<RecordedCall> calls;
  for (const Path& file : list_folder(shim / "calls")) {
    if (file.extension() == ".call")
      calls.push_back(parse_json<RecordedCall>(read_file(file), file.string()));
  }
  return calls;
}

Strings recorded_gpu_code(const Path& shim) {
  Strings code;
  for (const Path& file : list_folder(shim / "calls")) {
    if (file.extension() == ".code") code.push_back(read_file(file));
  }
  return code;
}

}  // namespace cubench
