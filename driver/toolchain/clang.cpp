#include "toolchain/clang.hpp"

#include "base/pattern.hpp"
#include "config/targets.hpp"
#include "inspect/elf.hpp"
#include "toolchain/architectures.hpp"
#include "toolchain/clang_flags.hpp"
#include "toolchain/clang_trace.hpp"
#include "toolchain/describe.hpp"
#include "toolchain/environment.hpp"

namespace cubench {
namespace {

using clang_flags::translated;

// The same C and C++ libraries as the host compiler's, whatever this clang's packager chose.
Strings driver(const Toolchain& toolchain, Language language) {
  Strings words{toolchain.compiler.path, language == Language::c ? "--driver-mode=gcc" : "--driver-mode=g++"};
  const Tool& host = toolchain.host;
  if (version_numbers(toolchain.compiler.version)[0] >= 16) {
    // The older offload driver makes objects that the toolkit's nvlink takes, and needs no linker wrapper.
    append(words, {"--no-default-config", "--no-offload-new-driver"});
    if (!host.gcc_folder.empty()) {
      append(words, {"--target=" + host.target, "--gcc-install-dir=" + host.gcc_folder,
                     "--sysroot=" + (host.sysroot.empty() ? "/" : host.sysroot)});
    }
  }
  return words;
}

// clang wants bin/, include/ and nvvm/ in one folder. conda has that under targets/, and Debian in
// /usr/lib/cuda.
std::string cuda_path(const Toolkit& toolkit) {
  for (const Path& folder :
       {Path(toolkit.root), Path(toolkit.include_folder).parent_path(), Path("/usr/lib/cuda")}) {
    const bool has_headers =
        is_file(folder / "include/cuda_runtime.h") || toolkit.include_folder == "/usr/include";
    if (has_headers && is_folder(folder / "bin") && is_folder(folder / "nvvm/libdevice"))
      return folder.string();
  }
  return toolkit.root;
}

// An object with relocatable device code refers to a symbol that only nvlink's stub defines.
bool needs_device_link(const Flags& flags) {
  bool needed = false;
  for (const Flag& flag : flags) {
    if (flag.is("--no-device-link")) return false;
    needed = needed || flag.is("-fgpu-rdc") || (flag.is("--relocatable-device-code") && flag.value == "true");
  }
  return needed;
}

// clang's code is in its shared libraries, and the program named may be a script in front of it.
Strings clang_parts(const std::string& clang) {
  static const Pattern compiler(R"re(^ "([^"]+)" "-cc1")re");
  static const Pattern library(R"(=> (.*lib(LLVM|clang).*) \(0x)");
  const std::string real = compiler.capture(ask_tool({clang, "-###", "-x", "c++", "-c", "/dev/null"}));
  if (real.empty()) return {};
  Strings parts{real};
  Environment listing = build_environment();
  listing["LD_TRACE_LOADED_OBJECTS"] = "1";
  for (const Strings& match : library.find_all(ask_tool({real, "--version"}, listing)))
    parts.push_back(match[1]);
  return parts;
}

bool file_holds(const Path& file, std::string_view text) {
  return is_file(file) && contains(read_if_present(file).value_or(""), text);
}

// The objects and static libraries of a link.
std::vector<Path> linked_files(const Flags& flags) {
  std::vector<Path> files;
  for (const Flag& flag : flags) {
    if (flag.is_file()) files.emplace_back(flag.name);
    for (const Flag& folder : flag.is("--library") ? flags : Flags{}) {
      if (folder.is("--library-path") && !flag.value.starts_with("cuda"))
        files.push_back(Path(folder.value) / ("lib" + flag.value + ".a"));
    }
  }
  return files;
}

bool is_device_link(const Path& file) {
  const std::optional<ElfFile> object = ElfFile::open(file);
  return object && contains(join(object->symbols().defined, " "), "__cudaRegisterLinkedBinary");
}

class ClangFamily : public Family {
 public:
  [[nodiscard]] std::string name() const override { return "clang"; }
  [[nodiscard]] Strings program_names() const override { return {"clang++", "clang"}; }
  [[nodiscard]] bool comes_with_toolkit() const override { return false; }
  [[nodiscard]] std::string usual_package() const override { return "clang-22"; }
  [[nodiscard]] Strings host_compilers() const override { return {"g++"}; }

  bool recognise(const std::string& banner, Tool& tool) const override {
    static const Pattern version(R"(clang version (\d+\.\d+\.\d+))");
    tool.version = version.capture(banner);
    if (!tool.version.empty()) tool.parts = clang_parts(tool.path);
    return !tool.version.empty();
  }

  [[nodiscard]] bool translates_flags() const override { return true; }
  void adapt(Flags& flags) const override { clang_flags::adapt(flags); }
  void to_nvcc(Flags& flags) const override { clang_flags::to_nvcc(flags); }
  [[nodiscard]] Strings caveats(const Toolchain& toolchain, const Flags& flags) const override {
    return clang_flags::caveats(toolchain, flags);
  }
  [[nodiscard]] FlagComplaints complaints(const Toolchain& toolchain, const std::string& printed,
                                          const Flags& flags, Language language) const override {
    return clang_flags::complaints(toolchain, printed, flags, language);
  }

  [[nodiscard]] Path dialect_header() const override {
    return real_path(data_folder() / "toolchains/nvcc_dialect.h");
  }

  [[nodiscard]] Strings compile(const Toolchain& toolchain, const CompileRequest& request) const override {
    const Toolkit& toolkit = toolchain.toolkit;
    Strings words = driver(toolchain, request.language);
    if (request.language == Language::cuda) {
      // Without -B, clang takes ptxas and fatbinary from PATH where the toolkit keeps them elsewhere.
      append(words, {"-x", "cuda", "--cuda-path=" + cuda_path(toolkit),
                     "-B" + Path(toolkit.ptxas).parent_path().string(), "-Wno-unknown-cuda-version",
                     "--no-cuda-include-ptx=all"});
      for (const std::string& arch : target_archs(toolchain, request.flags))
        words.push_back("--offload-arch=" + arch);
    } else {
      append(words,
             {"-x", request.language == Language::c ? "c" : "c++", "-idirafter", toolkit.include_folder});
    }
    append(words, clang_flags::implied(toolchain, request));
    if (request.with_dialect) append(words, {"-include", dialect_header().string()});
    for (const Flag& flag : request.flags) {
      if (flag.step() != Step::compile || flag.value.starts_with("-Wl,")) continue;
      if (request.language == Language::c && flag.is("--std")) continue;
      if (request.language != Language::cuda && flag.is("--relocatable-device-code")) continue;
      append(words, translated(toolchain, flag));
    }
    words.emplace_back("-Wunused-command-line-argument");  // for `complaints`, whatever the flags said
    // Ahead of /usr/include and /usr/local/include, which may hold another toolkit's headers, as with nvcc.
    if (toolkit.include_folder != "/usr/include") append(words, {"-isystem", toolkit.include_folder});
    if (is_folder(Path(toolkit.include_folder) / "cccl"))
      append(words, {"-isystem", toolkit.include_folder + "/cccl"});
    append(words, {"-c", request.source, "-o", request.object.string()});
    return words;
  }

  // clang's dependency file covers the host side only; CC_PRINT_HEADERS covers the device side too.
  void instrument(const Toolchain& /*toolchain*/, const Path& scratch, Command& command) const override {
    command.environment["CC_PRINT_HEADERS"] = "1";
    command.environment["CC_PRINT_HEADERS_FILE"] = (scratch / "headers").string();
    command.words.emplace_back("-ferror-limit=200");  // for the report's list of errors
    if (has(command.words, "cuda"))
      command.words.push_back("--ptxas-path=" + (scratch / "bin/ptxas").string());
    command.words.push_back("-fproc-stat-report=" + (scratch / "times").string());
  }

  // Rows are "tool","output",CPU µs,user µs,peak kB. The host side comes last, after every device side.
  [[nodiscard]] CompileSample phases(const Path& scratch) const override {
    CompileSample sample;
    const Strings lines = split(read_if_present(scratch / "times").value_or(""), '\n');
    for (const std::string& line : lines) {
      const Strings fields = split_fields(line, ',');
      if (fields.size() < 5 || contains(fields[0], "ptxas") || contains(fields[0], "fatbinary")) continue;
      sample.add(one_phase(&line == &lines.back() ? "host" : "front_end",
                           Seconds(to_number(fields[fields.size() - 3]).value_or(0) * 1e-6),
                           to_number(fields.back()).value_or(0) * 1024));
    }
    return sample;
  }

  [[nodiscard]] TimeTrace trace(const Toolchain& toolchain, const CompileRequest& request,
                                const Path& scratch, const RunCompiler& run) const override {
    return trace_clang(compile(toolchain, request), scratch, run);
  }

  [[nodiscard]] std::vector<Strings> link(const Toolchain& toolchain, const Flags& flags,
                                          const Path& output) const override {
    std::vector<Strings> commands;
    Strings words = driver(toolchain, Language::cxx);
    words.emplace_back("-Wno-unused-command-line-argument");
    if (needs_device_link(flags)) {
      const std::string linked = output.string() + kDeviceLinkEnding;
      Strings& device = commands.emplace_back(nvcc_command(toolchain, flags));
      for (const Flag& flag : flags) {
        const bool wanted = flag.is_file() || flag.is("--library") || flag.is("--library-path") ||
                            flag.is("--nvlink-options");
        if (wanted) append(device, nvcc_spelling(flag));
      }
      append(device, {"-Xcompiler", "-fPIC", "-Xnvlink", "-v", "-dlink", "-o", linked});
      words.push_back(linked);
    }
    for (const Flag& flag : flags) {
      if (flag.is("--compiler-options")) {
        words.push_back(flag.value);
      } else if (flag.rule == nullptr || flag.step() == Step::link) {
        append(words, translated(toolchain, flag));
      }
    }
    for (const std::string& folder : toolchain.toolkit.library_folders) {
      append(words, {"-L" + folder + "/stubs", "-L" + folder});
    }
    if (value_of(flags, "--relocatable-link")) {
      append(words, {"-o", output.string()});
      commands.push_back(words);
      return commands;
    }
    const std::string runtime = value_of(flags, "--cudart").value_or("static");
    if (value_of(flags, "--cudadevrt") != "none" && runtime != "none") words.emplace_back("-lcudadevrt");
    if (runtime != "none") words.emplace_back(runtime == "shared" ? "-lcudart" : "-lcudart_static");
    append(words, {"-lrt", "-lpthread", "-ldl", "-o", output.string()});
    commands.push_back(words);
    return commands;
  }

  [[nodiscard]] Strings host_command(const Toolchain& toolchain, Language language,
                                     const Flags& flags) const override {
    Strings words = driver(toolchain, language);
    words.emplace_back("-Wno-unused-command-line-argument");
    for (const Flag& flag : flags) append(words, translated(toolchain, flag));
    return words;
  }

  // Without -O, nvcc optimises device code and leaves host code alone.
  void complete_project_flags(const Toolchain& toolchain, Flags& given) const override {
    if (toolchain.spec.raw_defaults) return;
    std::string for_host = "-O0";
    for (const Flag& flag : given) for_host = flag.is_host_level() ? flag.value : for_host;
    given.insert(given.begin(), parse_flags({for_host}, Origin::benchmark, "/").at(0));
  }

  // nvcc links device code whenever there is any to link; clang must be told.
  void complete_project_link(Flags& flags) const override {
    Strings more;
    for (const Path& file : linked_files(flags)) {
      if (file.extension() == ".so" || !file_holds(file, "__cudaRegisterLinkedBinary")) continue;
      append_new(more, is_device_link(file) ? "-nodlink" : "-rdc=true");
    }
    for (const Flag& flag : parse_flags(more, Origin::benchmark, "/")) flags.push_back(flag);
  }

  // Its objects call its own OpenMP runtime, which only it finds.
  bool replace_runtime_libraries(Strings& arguments) const override {
    if (!contains(join(arguments, " "), "omp")) return false;
    const bool from_source = std::any_of(arguments.begin(), arguments.end(), is_source) &&
                             contains(join(arguments, " "), "-fopenmp");
    const auto calls_it = [](const std::string& word) {
      return (word.ends_with(".o") || word.ends_with(".a")) && file_holds(word, "__kmpc_");
    };
    if (!from_source && std::none_of(arguments.begin(), arguments.end(), calls_it)) return false;
    for (std::string& word : arguments) {
      if (word == "-lgomp" || Path(word).filename() == "libgomp.so") word = "-lomp";
    }
    return true;
  }
};

}  // namespace

const Family& clang_family() {
  static const ClangFamily family;
  return family;
}

}  // namespace cubench
