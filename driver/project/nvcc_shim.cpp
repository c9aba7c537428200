#include "project/nvcc_shim.hpp"

#include <unistd.h>

#include <cstdio>

#include "base/diagnosis.hpp"
#include "base/error.hpp"
#include "compile/task.hpp"
#include "config/targets.hpp"
#include "inspect/elf.hpp"
#include "inspect/linking.hpp"
#include "toolchain/invoke.hpp"

namespace cubench {
namespace {

constexpr Limits kNested{.timeout = kNoTimeout, .own_group = false};  // the outer cubench keeps the time

class NvccCall {
 public:
  NvccCall(const ShimToolkit& shim, Strings words)
      : shim_(shim), toolchain_(shim.toolchain), family_(family_of(toolchain_)) {
    if (has(words, "-dc") || has(words, "--device-c")) words.emplace_back("-rdc=true");
    family_.replace_runtime_libraries(words);
    append(words, shim.flags);
    given_ = parse_flags(words, Origin::benchmark, fs::current_path());
    flags_ = project_flags(toolchain_, given_);
  }

  int run() {
    if (asks("--version") || asks("--preprocess")) become(nvcc_words());
    if (asks("--cuda") && family_.translates_flags())
      return refuse(family_.name() + " has no equivalent of nvcc's -cuda, -optix-ir, -ltoir");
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
    Path folder = shim_.folder / "calls" /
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

  [[nodiscard]] RecordedCall call_for(const Invocation& invocation, std::string_view item,
                                      const Path& output) const {
    std::fputs(invocation.log.c_str(), stderr);
    RecordedCall call;
    call.compile.source = item;
    call.compile.error = invocation.error;
    call.compile.samples = {invocation.sample};
    call.compile.code.link_records = invocation.link_records;
    call.compile.ignored_flags = invocation.ignored_flags;
    call.compile.size = is_file(output) ? static_cast<double>(fs::file_size(output)) : 0;
    for (const Module& module : invocation.modules) call.modules.push_back(module.stem.string());
    return call;
  }

  [[nodiscard]] int refuse(const std::string& why) const {
    Invocation refusal;
    refusal.error = why;
    refusal.log = why + "\n";
    record_call(shim_, call_for(refusal, "(build)", ""), "");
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
    if (is_harness) std::tie(toolchain.spec, toolchain.ptx_target) = std::pair(VariantSpec{}, "");
    const Flags flags = is_harness ? effective_flags(toolchain, given_) : flags_;
    const Invocation invocation = invoke_compiler(toolchain,
                                                  {.source = source,
                                                   .language = language,
                                                   .flags = flags,
                                                   .folder = fs::current_path(),
                                                   .object = object,
                                                   .list_inputs = false},
                                                  folder, kNested);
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
    RecordedCall call = call_for(invocation, real_path(source).string(), output);
    call.is_cuda = language == Language::cuda;
    for (Flag flag : call.is_cuda ? given_ : Flags{}) {
      if (flag.is_path()) flag.value = real_path(flag.value).string();
      if (flag.step() == Step::compile || flag.is("--gpu-architecture"))
        append(call.compile.flags, nvcc_spelling(flag));
    }
    call.compile.used_flags = shown_flags(flags);
    record_call(shim_, call, output);
    return invocation.error.empty();
  }

  int link() {
    const Path output = value_of(given_, "--output-file").value_or("a.out");
    family_.complete_project_link(flags_);
    const Invocation invocation =
        invoke_linker(toolchain_, flags_, fs::current_path(), output, scratch(), kNested);
    fs::remove(output.string() + ".device.o");  // clang's link leaves it, where a rule's *.o would find it
    record_call(shim_, call_for(invocation, kLinkItem, output), output);
    return invocation.error.empty() ? 0 : 1;
  }

  // nvlink does it under either compiler. Its time counts as the link's; its output is part of the program's.
  [[nodiscard]] int link_device_code() const {
    Command command{nvcc_words()};
    append(command.words, {"-Xnvlink", "-v"});
    const Finished finished = run_process(command.nested());
    Invocation invocation;
    invocation.error = finished.ok() ? "" : first_error(finished);
    invocation.log = finished.output + finished.errors;
    invocation.link_records = parse_nvlink_log(invocation.log, toolchain_.archs.at(0));
    invocation.sample = {
        finished.cpu, finished.wall, static_cast<double>(finished.peak_memory), {{"link", finished.cpu}}};
    record_call(shim_, call_for(invocation, kLinkItem, ""),
                value_of(given_, "--output-file").value_or("a_dlink.o"));
    return finished.status;
  }

  // For what is the toolkit's work under either compiler: dependency lists, nvlink and archives.
  [[nodiscard]] Strings nvcc_words() const {
    Toolchain toolchain = toolchain_;
    if (asks("--preprocess")) toolchain.archs.resize(1);
    Strings words = nvcc_command(toolchain, flags_);
    for (const Flag& flag : given_) {
      if (flag.step() == Step::driver && !flag.is("--gpu-architecture") && !flag.is("--compiler-bindir"))
        append(words, nvcc_spelling(flag));
    }
    for (const Flag& flag : flags_) {
      const bool is_foreign = family_.translates_flags() && flag.origin == Origin::variant;
      if (flag.step() == Step::driver) continue;
      if (!is_foreign || flag.is("--define-macro") || flag.is("--include-path"))
        append(words, nvcc_spelling(flag));
    }
    return words;
  }

  const ShimToolkit& shim_;
  Toolchain toolchain_;
  const Family& family_;
  Flags given_;
  Flags flags_;
  int scratches_ = 0;
};

}  // namespace

int act_as_nvcc(const ShimToolkit& shim, const Strings& arguments) {
  if (!shim.configuring) return NvccCall(shim, arguments).run();
  // The real nvcc answers the build system's trials, with the variant's host compiler.
  Strings words{shim.toolchain.toolkit.nvcc, "-ccbin", shim.toolchain.host.path};
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string option = arguments[i].substr(0, arguments[i].find('='));
    if (option != "-ccbin" && option != "--compiler-bindir") {
      words.push_back(arguments[i]);
    } else if (option == arguments[i]) {
      ++i;
    }
  }
  become(words);
}

}  // namespace cubench
