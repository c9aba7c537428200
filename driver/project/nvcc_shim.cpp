#include "project/nvcc_shim.hpp"

#include <unistd.h>

#include <cstdio>

#include "base/diagnosis.hpp"
#include "base/error.hpp"
#include "compile/task.hpp"
#include "config/targets.hpp"
#include "inspect/elf.hpp"
#include "inspect/linking.hpp"
#include "project/lockstep.hpp"
#include "project/shim_task.hpp"
#include "toolchain/invoke.hpp"
#include "toolchain/porting.hpp"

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
    maps_ = prefix_maps(shim, words);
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

  // It lasts until the build is over: the outer cubench may link its objects again.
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

  // For what is not a source's compile.
  void record(Invocation invocation, std::string_view item, const Path& output, const Path& measured) const {
    Task task;
    task.output = measured;
    task.result.compile.source = item;
    take_invocation(task, std::move(invocation), shim_.session.batch);
    std::fputs(task.log.c_str(), stderr);
    record_call(shim_, {task.result.compile, task.recipe, "", "", false}, output);
  }

  [[nodiscard]] int refuse(const std::string& why) const {
    Invocation refusal;
    refusal.error = why;
    refusal.log = why + "\n";
    record(refusal, kBuildItem, "", "");
    return 1;
  }

  bool compile(const std::string& source, const Path& output) {
    const std::string forced = value_of(given_, "--x").value_or("");
    const Language language = forced.empty()             ? language_of(source)
                              : forced.starts_with("cu") ? Language::cuda
                              : forced == "c"            ? Language::c
                                                         : Language::cxx;
    const std::string extension = module_extension();
    // As for a list of sources, no variant's flag may reach the harness's timer and checks.
    Toolchain toolchain = toolchain_;
    const bool is_harness = real_path(source).string().ends_with("/benchmarks/harness/runtime.cu");
    if (is_harness) std::tie(toolchain.spec, toolchain.ptx_target) = std::pair(VariantSpec{}, "");
    CompileRequest request{source, language, is_harness ? effective_flags(toolchain, given_) : flags_,
                           fs::current_path(), extension.empty() ? output : scratch() / "object.o"};
    const Strings used_flags = shown_flags(request.flags);
    for (const std::string& map : maps_)
      request.flags.push_back(flag_for("-Xcompiler", map, Origin::benchmark));
    Task task = compile_task(toolchain, request, kNested, cache_scope(shim_));
    if (!extension.empty()) deliver_module(task, output, extension);
    run_shim_task(shim_, task);
    std::fputs((task.log.empty() && !task.ok() ? task.result.compile.error + "\n" : task.log).c_str(),
               stderr);
    if (asks("--dependency-output") || asks("--generate-dependencies-with-compile")) {
      write_dependency_rule(
          value_of(given_, "--dependency-output").value_or(Path(output).replace_extension(".d").string()),
          value_of(given_, "--dependency-target-name").value_or(output.string()), source);
    }
    RecordedCall call{task.result.compile, task.recipe, "", "", language == Language::cuda};
    call.compile.source = real_path(source).string();
    for (Flag flag : call.is_cuda ? given_ : Flags{}) {
      if (flag.is_path()) flag.value = real_path(flag.value).string();
      if (flag.step() == Step::compile || flag.is("--gpu-architecture"))
        append(call.compile.flags, nvcc_spelling(flag));
    }
    call.compile.used_flags = used_flags;
    record_call(shim_, call, output);
    return task.ok();
  }

  // Makes the task's output its PTX, its cubin or its fat binary, in place of its object.
  static void deliver_module(Task& task, const Path& output, const std::string& extension) {
    task.key += extension;
    task.invoke = [compile = task.invoke, object = task.output, output, extension](const Path& scratch) {
      Invocation invocation = compile(scratch);
      if (!invocation.modules.empty()) {
        write_file(output, extension == ".fatbin" ? gpu_code_in(object)
                                                  : read_file(invocation.modules[0].file(extension.c_str())));
      }
      return invocation;
    };
    task.output = output;
  }

  int link() {
    const Path output = value_of(given_, "--output-file").value_or("a.out");
    family_.complete_project_link(flags_);
    const Descriptor job = take_job(shim_.session);
    const Invocation invocation =
        invoke_linker(toolchain_, flags_, fs::current_path(), output, scratch(), kNested);
    fs::remove(output.string() +
               kDeviceLinkEnding);  // clang's link leaves it, where a rule's *.o would find it
    record(invocation, kLinkItem, output, output);
    return invocation.error.empty() ? 0 : 1;
  }

  // nvlink does it under either compiler. Its time counts as the link's; its output is part of the program's.
  [[nodiscard]] int link_device_code() const {
    Command command{nvcc_words()};
    append(command.words, {"-Xnvlink", "-v"});
    const Descriptor job = take_job(shim_.session);
    const Finished finished = run_process(command.nested());
    Invocation invocation;
    invocation.error = finished.ok() ? "" : first_error(finished);
    invocation.log = finished.output + finished.errors;
    invocation.link_records = parse_nvlink_log(invocation.log, toolchain_.archs.at(0));
    invocation.sample = {
        finished.cpu, finished.wall, static_cast<double>(finished.peak_memory), {{"link", finished.cpu}}};
    invocation.diagnostics = diagnostics_in(invocation.log);
    const std::optional<std::string> output = value_of(given_, "--output-file");
    if (output)
      invocation.recipe = {
          Recipe::Kind::link, toolchain_, {command.words}, fs::current_path().string(), *output};
    record(invocation, kLinkItem, output.value_or("a_dlink.o"), "");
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
  Strings maps_;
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
