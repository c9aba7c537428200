#include "project/host_shim.hpp"

#include <cstdio>

#include "base/diagnosis.hpp"
#include "base/meter.hpp"
#include "base/pattern.hpp"
#include "base/places.hpp"
#include "config/targets.hpp"
#include "inspect/elf.hpp"
#include "project/shim_task.hpp"
#include "toolchain/porting.hpp"

namespace cubench {
namespace {

// The benchmark's flags, then the variant's. Where only GPU code is compared, the host compiler takes the
// host's files, and of another compiler's own flags only what both must agree on.
Flags added_flags(const ShimToolkit& shim, bool is_variants_compiler) {
  const Toolchain& toolchain = shim.toolchain;
  const bool speaks_alike = is_variants_compiler || !family_of(toolchain).translates_flags();
  Flags flags = parse_flags(shim.flags, Origin::benchmark, "/");
  const Flags variant = parse_flags(toolchain.spec.flags, Origin::variant, "/");
  flags.insert(flags.end(), variant.begin(), variant.end());
  std::erase_if(flags, [&](const Flag& flag) {
    if (flag.is("--define-macro") || flag.is("--undefine-macro") || flag.is("--include-path")) return false;
    if (shim.host_is_compared) return flag.step() == Step::driver;
    const bool is_for_host = flag.is("--compiler-options") || flag.is("--optimize");
    return !is_for_host || (flag.origin == Origin::variant && !speaks_alike);
  });
  return flags;
}

struct HostCommand {
  Strings compiler;
  Strings arguments;  // the build's, then cubench's
};

HostCommand host_command(const ShimToolkit& shim, HostCall call, bool links) {
  const Toolchain& toolchain = shim.toolchain;
  const Family& family = family_of(toolchain);
  const bool is_variants =
      (links && family.replace_runtime_libraries(call.arguments)) || shim.host_is_compared;
  const auto command_with = [&](const Flags& flags) {
    return is_variants ? family.host_command(toolchain, call.language, flags)
                       : host_compiler_command(toolchain, call.language, flags);
  };
  HostCommand command{command_with({}), call.arguments};
  if (!shim.configuring) {
    const Strings all = command_with(added_flags(shim, is_variants));
    command.arguments.insert(command.arguments.end(), all.begin() + std::ssize(command.compiler), all.end());
  }
  if (!call.named.empty() && !is_variants) command.compiler = {call.named};
  return command;
}

// As Compile::used_flags holds them: without files, and without what only says what to make.
Strings options_among(const Strings& arguments) {
  static const Strings with_value{"-I", "-D", "-U", "-isystem", "-include", "-iquote", "-x", "--param"};
  static const Pattern makes(R"(\A-(?:c\z|o|M|l|L|Wl,))");
  Strings options;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (has(with_value, word) && i + 1 < arguments.size()) {
      options.push_back(word + (word.size() == 2 ? "" : "=") + arguments[++i]);
    } else if (word.starts_with('-') && !makes.found_in(word)) {
      options.push_back(word);
    }
  }
  return options;
}

// What a command line reads and makes.
struct HostWork {
  Strings sources;  // by their real paths
  Path output;
  bool links = true;
  bool has_objects = false;
  bool only_asks =
      false;  // the compiler something; such a call is no part of the table, and may need its input
  std::optional<Path> dependency_file;
  std::string dependency_target;
  Strings rest;  // the arguments that name none of these outputs
};

HostWork work_of(const Strings& arguments) {
  HostWork work;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    const auto value = [&](size_t name_size) {
      return word.size() == name_size && i + 1 < arguments.size() ? arguments[++i] : word.substr(name_size);
    };
    if (word.starts_with("-o")) {
      work.output = value(2);
    } else if (word.starts_with("-MF")) {
      work.dependency_file = value(3);
    } else if (word.starts_with("-MT") || word.starts_with("-MQ")) {
      work.dependency_target = value(3);
    } else if (word == "-MD" || word == "-MMD") {
      work.dependency_file = work.dependency_file.value_or("");
    } else if (word == "-include") {
      append(work.rest, {word, value(word.size())});
    } else if (word != "-MP") {
      work.rest.push_back(word);
      if (is_source(word) && is_file(word)) work.sources.push_back(real_path(word).string());
      work.has_objects =
          work.has_objects || word.starts_with('@') || word.ends_with(".o") || word.ends_with(".a");
      work.links = work.links && word != "-c" && word != "-S";
      work.only_asks = work.only_asks || has(Strings{"-E", "-M", "-MM", "-"}, word);
    }
  }
  work.only_asks = work.only_asks || work.output == "/dev/null";
  if (work.output.empty() && (work.links || !work.sources.empty()))
    work.output = work.links ? "a.out" : Path(work.sources[0]).stem().string() + ".o";
  return work;
}

// Whether it makes one object of one source, and no file beside it that the cache would not bring back.
bool is_cacheable(const HostWork& work) {
  static const Pattern makes_more(
      R"(^(?:@|-S$|-Wp,|-Wa,|--?coverage|--?save-temps|-gsplit-dwarf|-f(?:profile|test-cov|dump|module|stack-usage|opt-info|time-trace)|.*-header$))");
  return work.sources.size() == 1 && !work.links && !makes_more.found_in(join(work.rest, "\n"));
}

bool is_gcc(const std::string& compiler) {
  static const Pattern name(R"((?:\A|-)g(?:cc|\+\+)(?:-|\z))");
  return name.found_in(real_path(find_program(compiler).value_or(compiler)).filename().string());
}

Invocation invoke_host_compiler(const Strings& words, const HostWork& work, const Path& scratch,
                                int& status) {
  Command command{words};
  if (is_cacheable(work)) {
    append(command.words, {"-MD", "-MF", (scratch / "deps").string()});
    // GCC lists the headers in a precompiled one only when asked. Other compilers refuse the option.
    if (is_gcc(words.front())) command.words.emplace_back("-fpch-deps");
  }
  const Finished finished = run_metered(command.nested(), scratch);
  std::fputs(finished.output.c_str(), stdout);
  std::fputs(finished.errors.c_str(), stderr);
  status = finished.status;
  Invocation invocation;
  const auto memory = static_cast<double>(finished.peak_memory);
  invocation.sample = {finished.cpu, finished.wall, memory, {}};
  invocation.sample.add(one_phase(work.sources.empty() ? "link" : "host", finished.cpu, memory));
  invocation.inputs = inputs_of(scratch / "deps", {}, fs::current_path(), scratch);
  if (!finished.ok()) {
    invocation.error = first_error(finished);
    invocation.diagnostics = diagnostics_in(finished.errors);
  }
  return invocation;
}

}  // namespace

int act_as_host_compiler(const ShimToolkit& shim, const HostCall& call) {
  const HostWork work = work_of(call.arguments);
  const bool links_objects = work.links && work.has_objects;
  const auto command_with = [&](const Strings& arguments) {
    HostCommand host = host_command(shim, {call.language, arguments, call.named}, links_objects);
    append(host.compiler, host.arguments);
    const std::string& headers = shim.toolchain.toolkit.include_folder;
    if (!shim.configuring && headers != "/usr/include") append(host.compiler, {"-isystem", headers});
    if (!shim.configuring && !work.sources.empty()) append(host.compiler, prefix_maps(shim, arguments));
    return host.compiler;
  };
  if (shim.configuring || work.only_asks || (work.sources.empty() && !links_objects))
    become(command_with(call.arguments));

  const Strings without_outputs = command_with(work.rest);
  Strings to_output = without_outputs;
  append(to_output, {"-o", work.output.string()});
  const bool is_cached = is_cacheable(work);
  Task task = is_cached
                  ? host_compile_task(shim.toolchain, without_outputs, fs::current_path(), cache_scope(shim))
                  : Task{};
  task.output = work.output;
  int status = 0;
  task.invoke = [&](const Path& scratch) {
    Invocation invocation =
        invoke_host_compiler(is_cached ? to_output : command_with(call.arguments), work, scratch, status);
    invocation.recipe = {work.sources.empty() ? Recipe::Kind::link : Recipe::Kind::host_compile,
                         shim.toolchain,
                         {to_output},
                         fs::current_path().string(),
                         work.output.string()};
    if (!work.sources.empty() && !work.links && status == 0 && !gpu_code_in(work.output).empty())
      invocation.error = call.named +
                         " compiled GPU code itself; the build must leave that to nvcc, which stands for the "
                         "variant's compiler";
    return invocation;
  };
  run_shim_task(shim, task);
  if (is_cached && work.dependency_file) {
    write_dependency_rule(
        work.dependency_file->empty() ? Path(work.output).replace_extension(".d") : *work.dependency_file,
        work.dependency_target.empty() ? work.output.string() : work.dependency_target, work.sources[0]);
  }
  RecordedCall recorded{task.result.compile, task.recipe, "", "", false};
  recorded.compile.source = work.sources.empty() ? std::string(kLinkItem) : join(work.sources, " + ");
  if (!work.sources.empty())
    recorded.compile.used_flags = options_among(host_command(shim, call, links_objects).arguments);
  record_call(shim, recorded, work.output);
  return status;
}

}  // namespace cubench
