#include "compile/facade.hpp"

#include <unistd.h>

#include <cstdio>

#include "base/error.hpp"
#include "config/targets.hpp"
#include "inspect/elf.hpp"
#include "store/json.hpp"
#include "toolchain/invoke.hpp"

namespace cubench {
namespace {

class NvccCall {
 public:
  NvccCall(const View& view, const Strings& arguments) : view_(view) {
    Strings words = arguments;
    append(words, view.flags);
    if (has(words, "-dc") || has(words, "--device-c")) words.emplace_back("-rdc=true");
    given_ = parse_flags(words, Origin::benchmark, fs::current_path());
    flags_ = effective_flags(view.toolchain, given_);
  }

  int run() {
    for (const char* mode : {"--version", "--preprocess", "--device-link", "--fatbin"}) {
      if (asks(mode)) return pass_to_nvcc();
    }
    if (asks("--run")) bad_input("cubench builds and runs apart; take -run out of the build");
    const bool links = !asks("--compile") && !asks("--device-c") && !asks("--ptx") && !asks("--cubin");
    for (Flag& flag : flags_) {
      if (!is_source(flag)) continue;
      const Path object = links ? scratch() / "object.o" : output_for(flag.name);
      if (!compile(flag.name, object)) return 1;
      flag.name = object.string();
    }
    if (!links) return 0;
    return asks("--lib") ? pass_to_nvcc() : link();
  }

 private:
  [[nodiscard]] bool asks(const char* key) const { return value_of(given_, key).has_value(); }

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
    const char* extension = asks("--ptx") ? ".ptx" : asks("--cubin") ? ".cubin" : ".o";
    const Path folder = value_of(given_, "--output-directory").value_or(".");
    return value_of(given_, "--output-file")
        .value_or((folder / (source.stem().string() + extension)).string());
  }

  bool report(const Invocation& invocation, const std::string& item, const Path& output, bool is_cuda) const {
    std::fputs(invocation.log.c_str(), stderr);
    WrappedCall call;
    call.compile.source = item;
    call.compile.error = invocation.error;
    call.compile.samples = {invocation.sample};
    call.is_cuda = is_cuda;
    for (Flag flag : is_cuda ? given_ : Flags{}) {
      if (flag.rule != nullptr && flag.rule->value == "paths") flag.value = real_path(flag.value).string();
      if (flag.step() == Step::compile) append(call.compile.flags, nvcc_spelling(flag));
    }
    for (const Module& module : invocation.modules) call.modules.push_back(module.stem.string());
    record_call(view_, call, output);
    return invocation.error.empty();
  }

  bool compile(const std::string& source, const Path& output) {
    const std::string forced = value_of(given_, "--x").value_or("");
    const Language language = forced.empty()             ? language_of(source)
                              : forced.starts_with("cu") ? Language::cuda
                              : forced == "c"            ? Language::c
                                                         : Language::cxx;
    const bool wants_module = asks("--ptx") || asks("--cubin");
    const Path folder = scratch();
    const Path object = wants_module ? folder / "object.o" : output;
    // As for a list of sources, no variant's flag may reach the harness's timer and checks.
    Toolchain toolchain = view_.toolchain;
    const bool is_harness = real_path(source).string().ends_with("/benchmarks/harness/runtime.cu");
    if (is_harness) toolchain.spec = {};
    const Flags flags = is_harness ? effective_flags(toolchain, given_) : flags_;
    const Invocation invocation = invoke_compiler(
        toolchain, {source, language, flags, fs::current_path(), object, false}, folder, {kNoTimeout, false});
    if (wants_module && !invocation.modules.empty()) {
      copy_whole(invocation.modules[0].file(asks("--ptx") ? ".ptx" : ".cubin"), output);
    }
    // The copy is built once, so a rule needs no more than the source.
    if (const std::optional<std::string> file = value_of(given_, "--dependency-output")) {
      write_file(*file,
                 formatted("{}: {}\n", value_of(given_, "--dependency-target-name").value_or(output.string()),
                           source));
    }
    return report(invocation, real_path(source).string(), output, language == Language::cuda);
  }

  int link() {
    const Path output = value_of(given_, "--output-file").value_or("a.out");
    // nvcc links device code whenever there is any to link; clang must be told.
    const bool separable = std::any_of(flags_.begin(), flags_.end(), [](const Flag& flag) {
      return flag.is_file() &&
             contains(read_if_present(flag.name).value_or(""), "__cudaRegisterLinkedBinary");
    });
    const bool already_linked = std::any_of(flags_.begin(), flags_.end(), [](const Flag& flag) {
      const std::optional<ElfFile> object = flag.is_file() ? ElfFile::open(flag.name) : std::nullopt;
      return object && contains(join(object->symbols().defined, " "), "__cudaRegisterLinkedBinary");
    });
    if (separable && view_.toolchain.compiler.name != "nvcc") {
      flags_.push_back(
          parse_flags({already_linked ? "-nodlink" : "-rdc=true"}, Origin::benchmark, "/").at(0));
    }
    const Invocation invocation =
        invoke_linker(view_.toolchain, flags_, fs::current_path(), output, scratch(), {kNoTimeout, false});
    return report(invocation, std::string(kLinkItem), output, false) ? 0 : 1;
  }

  // For what is the toolkit's work under either compiler: dependency lists, nvlink and archives.
  int pass_to_nvcc() const {
    if (asks("--fatbin") && view_.toolchain.compiler.name != "nvcc") {
      Invocation refusal;
      refusal.error = refusal.log = "cubench cannot make clang do nvcc's -fatbin, -cuda, -optix-ir or -ltoir";
      return report(refusal, "(build)", "", false) ? 0 : 1;
    }
    Strings words = nvcc_command(view_.toolchain);
    if (asks("--preprocess")) words.resize(5);  // one architecture
    for (const Flag& flag : given_) {
      if (flag.step() == Step::driver && !flag.is("--gpu-architecture") && !flag.is("--compiler-bindir")) {
        append(words, nvcc_spelling(flag));
      }
    }
    for (const Flag& flag : flags_) {
      const bool is_clangs = view_.toolchain.compiler.name != "nvcc" && flag.origin != Origin::benchmark;
      if (!is_clangs || flag.is("--define-macro") || flag.is("--include-path"))
        append(words, nvcc_spelling(flag));
    }
    become(words);
  }

  const View& view_;
  Flags given_;
  Flags flags_;
  int scratches_ = 0;
};

}  // namespace

void record_call(const View& view, WrappedCall call, const Path& output) {
  if (is_file(output)) {
    call.output = real_path(output).string();
    call.compile.size = static_cast<double>(fs::file_size(output));
  }
  write_file(
      view.folder / "calls" / formatted("{:020}-{}.call", Clock::now().time_since_epoch().count(), getpid()),
      as_json(call));
}

int act_as_nvcc(const View& view, const Strings& arguments) {
  if (!view.configuring) return NvccCall(view, arguments).run();
  Strings words{view.toolchain.toolkit.nvcc};
  append(words, arguments);
  become(words);
}

}  // namespace cubench
