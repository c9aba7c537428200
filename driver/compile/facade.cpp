#include "compile/facade.hpp"

#include <unistd.h>

#include <cstdio>

#include "base/diagnosis.hpp"
#include "base/error.hpp"
#include "compile/tree.hpp"
#include "config/targets.hpp"
#include "inspect/elf.hpp"
#include "inspect/linking.hpp"
#include "toolchain/invoke.hpp"

namespace cubench {
namespace {

constexpr Limits kNested{kNoTimeout, false};  // the outer cubench keeps the time

bool file_holds(const Path& file, std::string_view text) {
  return is_file(file) && contains(read_if_present(file).value_or(""), text);
}

// A project has chosen its own flags, so nvcc gets none that would change its host code or what it costs to
// compile, and clang only those that make it do as nvcc does.
Flags project_flags(const Toolchain& toolchain, Flags given) {
  const bool is_nvcc = toolchain.compiler.name == "nvcc";
  if (!is_nvcc && !toolchain.spec.raw_defaults) {
    std::string for_host = "-O0";
    for (const Flag& flag : given) for_host = flag.is_host_level() ? flag.value : for_host;
    given.insert(given.begin(), parse_flags({for_host}, Origin::benchmark, "/").at(0));
  }
  Flags flags = effective_flags(toolchain, given);
  std::erase_if(flags,
                [&](const Flag& flag) { return flag.origin == Origin::defaults && flag.is("--optimize"); });
  return flags;
}

class NvccCall {
 public:
  NvccCall(const View& view, Strings words)
      : view_(view), toolchain_(view.toolchain), is_nvcc_(toolchain_.compiler.name == "nvcc") {
    if (has(words, "-dc") || has(words, "--device-c")) words.emplace_back("-rdc=true");
    switch_to_llvm_openmp(toolchain_, words);
    append(words, view.flags);
    given_ = parse_flags(words, Origin::benchmark, fs::current_path());
    flags_ = project_flags(toolchain_, given_);
  }

  int run() {
    if (asks("--version") || asks("--preprocess")) become(nvcc_words());
    if (asks("--cuda") && !is_nvcc_)
      return refuse("clang has no equivalent of nvcc's -cuda, -optix-ir, -ltoir");
    const bool links = !asks("--compile") && !asks("--device-c") && module_extension().empty();
    const bool has_source =
        std::any_of(flags_.begin(), flags_.end(), [&](const Flag& flag) { return is_source(flag); });
    if (asks("--cuda") || (!links && !has_source)) become(nvcc_words());  // PTX or a cubin needs only ptxas
    for (Flag& flag : flags_) {
      if (!is_source(flag)) continue;
      const Path object =
          links ? scratch() / (Path(flag.name).stem().string() + ".o") : output_for(flag.name);
      if (!compile(flag.name, object)) return 1;
      flag.name = object.string();
    }
    if (!links) return 0;
    std::erase_if(given_, [](const Flag& flag) { return flag.is("--x"); });
    if (asks("--lib")) become(nvcc_words());
    return asks("--device-link") ? link_device_code() : link();
  }

 private:
  [[nodiscard]] bool asks(const char* key) const { return value_of(given_, key).has_value(); }

  [[nodiscard]] std::string module_extension() const {
    return asks("--ptx") ? ".ptx" : asks("--cubin") ? ".cubin" : asks("--fatbin") ? ".fatbin" : "";
  }

  [[nodiscard]] bool is_source(const Flag& flag) const {
    const std::string extension = Path(flag.name).extension().string();
    const bool is_binary = extension == ".o" || extension == ".a" || contains(flag.name, ".so");
    return flag.is_file() && (cubench::is_source(flag.name) || (asks("--x") && !is_binary));
  }

  // It lasts until the build is over: the outer cubench reads the modules there.
  Path scratch() {
    Path folder = view_.folder / "calls" /
                  formatted("{}-{}-{}", getpid(), Clock::now().time_since_epoch().count(), scratches_++);
    fs::create_directories(folder);
    return folder;
  }

  [[nodiscard]] Path output_for(const Path& source) const {
    const std::string name =
        source.stem().string() + (module_extension().empty() ? ".o" : module_extension());
    return value_of(given_, "--output-file")
        .value_or((Path(value_of(given_, "--output-directory").value_or(".")) / name).string());
  }

  [[nodiscard]] WrappedCall call_for(const Invocation& invocation, std::string_view item,
                                     const Path& output) const {
    std::fputs(invocation.log.c_str(), stderr);
    WrappedCall call;
    call.compile.source = item;
    call.compile.error = invocation.error;
    call.compile.samples = {invocation.sample};
    call.compile.kernels = invocation.linked;
    call.compile.size = is_file(output) ? static_cast<double>(fs::file_size(output)) : 0;
    for (const Module& module : invocation.modules) call.modules.push_back(module.stem.string());
    return call;
  }

  [[nodiscard]] int refuse(const std::string& why) const {
    Invocation refusal;
    refusal.error = why;
    refusal.log = why + "\n";
    record_call(view_, call_for(refusal, "(build)", ""), "");
    return 1;
  }

  bool compile(const std::string& source, const Path& output) {
    const std::string forced = value_of(given_, "--x").value_or("");
    const Language language = forced.empty()             ? language_of(source)
                              : forced.starts_with("cu") ? Language::cuda
                              : forced == "c"            ? Language::c
                                                         : Language::cxx;
    const std::string extension = module_extension();
    const Path folder = scratch();
    const Path object = extension.empty() ? output : folder / "object.o";
    // As for a list of sources, no variant's flag may reach the harness's timer and checks.
    Toolchain toolchain = toolchain_;
    const bool is_harness = real_path(source).string().ends_with("/benchmarks/harness/runtime.cu");
    if (is_harness) toolchain.spec = {};
    const Flags flags = is_harness ? effective_flags(toolchain, given_) : flags_;
    const Invocation invocation = invoke_compiler(
        toolchain, {source, language, flags, fs::current_path(), object, false}, folder, kNested);
    if (!extension.empty() && !invocation.modules.empty()) {
      write_file(output, extension == ".fatbin" ? gpu_code_in(object)
                                                : read_file(invocation.modules[0].file(extension.c_str())));
    }
    // The copy is built once, so a rule needs no more than the source.
    if (asks("--dependency-output") || asks("--generate-dependencies-with-compile")) {
      write_file(
          value_of(given_, "--dependency-output").value_or(Path(output).replace_extension(".d").string()),
          formatted("{}: {}\n", value_of(given_, "--dependency-target-name").value_or(output.string()),
                    source));
    }
    WrappedCall call = call_for(invocation, real_path(source).string(), output);
    call.is_cuda = language == Language::cuda;
    for (Flag flag : call.is_cuda ? given_ : Flags{}) {
      if (flag.rule != nullptr && flag.rule->value == "paths") flag.value = real_path(flag.value).string();
      if (flag.step() == Step::compile) append(call.compile.flags, nvcc_spelling(flag));
    }
    record_call(view_, call, output);
    return invocation.error.empty();
  }

  // The objects and static libraries of a link.
  [[nodiscard]] std::vector<Path> linked_files() const {
    std::vector<Path> files;
    for (const Flag& flag : flags_) {
      if (flag.is_file()) files.emplace_back(flag.name);
      for (const Flag& folder : flag.is("--library") ? flags_ : Flags{}) {
        if (folder.is("--library-path") && !flag.value.starts_with("cuda"))
          files.push_back(Path(folder.value) / ("lib" + flag.value + ".a"));
      }
    }
    return files;
  }

  int link() {
    const Path output = value_of(given_, "--output-file").value_or("a.out");
    Strings more;
    // nvcc links device code whenever there is any to link; clang must be told.
    for (const Path& file : is_nvcc_ ? std::vector<Path>{} : linked_files()) {
      if (file.extension() == ".so" || !file_holds(file, "__cudaRegisterLinkedBinary")) continue;
      append_new(more, is_device_link(file) ? "-nodlink" : "-rdc=true");
    }
    for (const Flag& flag : parse_flags(more, Origin::benchmark, "/")) flags_.push_back(flag);
    const Invocation invocation =
        invoke_linker(toolchain_, flags_, fs::current_path(), output, scratch(), kNested);
    fs::remove(output.string() + ".device.o");  // clang's link leaves it, where a rule's *.o would find it
    record_call(view_, call_for(invocation, kLinkItem, output), output);
    return invocation.error.empty() ? 0 : 1;
  }

  static bool is_device_link(const Path& file) {
    const std::optional<ElfFile> object = ElfFile::open(file);
    return object && contains(join(object->symbols().defined, " "), "__cudaRegisterLinkedBinary");
  }

  // nvlink does it under either compiler. Its time counts as the link's; its output is part of the program's.
  [[nodiscard]] int link_device_code() const {
    Command command{nvcc_words()};
    append(command.words, {"-Xnvlink", "-v"});
    command.own_group = kNested.own_group;
    command.timeout = kNested.timeout;
    const Finished finished = run_process(command);
    Invocation invocation;
    invocation.error = finished.ok() ? "" : first_error(finished);
    invocation.log = finished.output + finished.errors;
    invocation.linked = parse_nvlink_log(invocation.log, toolchain_.archs.at(0));
    invocation.sample = {
        finished.cpu, finished.wall, static_cast<double>(finished.peak_memory), {{"link", finished.cpu}}};
    record_call(view_, call_for(invocation, kLinkItem, ""),
                value_of(given_, "--output-file").value_or("a_dlink.o"));
    return finished.status;
  }

  // For what is the toolkit's work under either compiler: dependency lists, nvlink and archives.
  [[nodiscard]] Strings nvcc_words() const {
    Toolchain toolchain = toolchain_;
    if (asks("--preprocess")) toolchain.archs.resize(1);
    Strings words = nvcc_command(toolchain);
    for (const Flag& flag : given_) {
      if (flag.step() == Step::driver && !flag.is("--gpu-architecture") && !flag.is("--compiler-bindir"))
        append(words, nvcc_spelling(flag));
    }
    for (const Flag& flag : flags_) {
      const bool is_clangs = !is_nvcc_ && flag.origin == Origin::variant;
      if (!is_clangs || flag.is("--define-macro") || flag.is("--include-path"))
        append(words, nvcc_spelling(flag));
    }
    return words;
  }

  const View& view_;
  Toolchain toolchain_;
  bool is_nvcc_;
  Flags given_;
  Flags flags_;
  int scratches_ = 0;
};

}  // namespace

bool switch_to_llvm_openmp(const Toolchain& toolchain, Strings& arguments) {
  if (toolchain.compiler.name == "nvcc" || !contains(join(arguments, " "), "omp")) return false;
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

int act_as_nvcc(const View& view, const Strings& arguments) {
  if (!view.configuring) return NvccCall(view, arguments).run();
  Strings words{view.toolchain.toolkit.nvcc};
  append(words, arguments);
  become(words);
}

}  // namespace cubench
