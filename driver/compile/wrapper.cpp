#include "compile/wrapper.hpp"

#include <cstdio>

#include "base/diagnosis.hpp"
#include "compile/facade.hpp"
#include "config/targets.hpp"
#include "toolchain/family.hpp"

namespace cubench {
namespace {

// The benchmark's flags, then the variant's. Where clang is compared on GPU code only, g++ takes the host's
// files, and of the variant's flags only what both must agree on.
Strings added_flags(const View& view, const Family& family, Language language) {
  const Toolchain& toolchain = view.toolchain;
  Flags flags = parse_flags(view.flags, Origin::benchmark, "/");
  const Flags variant = parse_flags(toolchain.spec.flags, Origin::variant, "/");
  flags.insert(flags.end(), variant.begin(), variant.end());
  std::erase_if(flags, [&](const Flag& flag) {
    if (flag.is("--define-macro") || flag.is("--undefine-macro") || flag.is("--include-path")) return false;
    if (view.host_is_compared) return flag.step() == Step::driver;
    const bool is_for_host = flag.is("--compiler-options") || flag.is("--optimize");
    return !is_for_host || (flag.origin == Origin::variant && &family != &family_of(toolchain));
  });
  const Strings all = family.host_command(toolchain, language, flags);
  return {all.begin() + std::ssize(family.host_command(toolchain, language, {})), all.end()};
}

Strings host_command(const View& view, Language language, Strings arguments, bool links) {
  const Toolchain& toolchain = view.toolchain;
  const bool for_openmp = links && switch_to_llvm_openmp(toolchain, arguments);
  const Family& family = view.host_is_compared || for_openmp ? family_of(toolchain) : kNvcc;
  Strings words = family.host_command(toolchain, language, {});
  append(words, arguments);
  if (view.configuring) return words;
  append(words, added_flags(view, family, language));
  if (toolchain.toolkit.include_folder != "/usr/include")
    append(words, {"-isystem", toolchain.toolkit.include_folder});
  return words;
}

int compile_host_code(const View& view, Language language, const Strings& arguments) {
  Strings sources;
  Path output;
  bool has_objects = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (word.starts_with("-o")) {
      output = word == "-o" && i + 1 < arguments.size() ? arguments[++i] : word.substr(2);
    } else if (word == "-MT" || word == "-include") {
      ++i;
    } else if (is_source(word) && is_file(word)) {
      sources.push_back(real_path(word).string());
    }
    has_objects = has_objects || word.starts_with('@') || word.ends_with(".o") || word.ends_with(".a");
  }
  const auto given = [&](const Strings& options) {
    return std::find_first_of(arguments.begin(), arguments.end(), options.begin(), options.end()) !=
           arguments.end();
  };
  const bool links = !given({"-c", "-S"});
  const Strings words = host_command(view, language, arguments, links && has_objects);
  // What only asks the compiler something is no part of the table, and may need its standard input.
  const bool asks = given({"-E", "-M", "-MM", "-"}) || output == "/dev/null";
  if (view.configuring || asks || (sources.empty() && !(links && has_objects))) become(words);

  Command command{words};
  command.own_group = false;
  command.timeout = kNoTimeout;
  const Finished finished = run_process(command);
  std::fputs(finished.output.c_str(), stdout);
  std::fputs(finished.errors.c_str(), stderr);
  if (output.empty()) output = links ? "a.out" : Path(sources[0]).stem().string() + ".o";
  WrappedCall call;
  call.compile.source = sources.empty() ? std::string(kLinkItem) : join(sources, " + ");
  call.compile.error = finished.ok() ? "" : first_error(finished);
  call.compile.size = is_file(output) ? static_cast<double>(fs::file_size(output)) : 0;
  call.compile.samples = {{finished.cpu,
                           finished.wall,
                           static_cast<double>(finished.peak_memory),
                           {{sources.empty() ? "link" : "host", finished.cpu}}}};
  record_call(view, call, output);
  return finished.status;
}

// What a build gives nvcc through a variable becomes arguments, so that clang gets it too.
Strings take_nvcc_flags(const char* name, View& view) {
  Strings words = split_words(variable(name));
  std::erase(words, kBypassMark);
  unsetenv(name);
  view.toolchain.spec.env.erase(name);
  return words;
}

[[noreturn]] void act_as_shell(const Strings& arguments) {
  const Path view = variable("CUBENCH_VIEW");
  const Strings spared{view.string(), variable("CUBENCH_COPIES")};
  Strings words{find_program("bash").value_or("/bin/sh").string()};
  for (const std::string& argument : arguments) {
    words.push_back(
        redirected(moved(argument, variable("CUBENCH_ORIGINAL"), variable("CUBENCH_COPY"), spared), view));
  }
  become(words);
}

}  // namespace

std::optional<int> stand_in_for_tool(const std::string& name, const Strings& arguments) {
  if (variable("CUBENCH_VIEW").empty()) return std::nullopt;
  if (name == kShellName) act_as_shell(arguments);
  if (name != "nvcc" && !has(host_compiler_names(), name)) return std::nullopt;
  View view = current_view();
  // The build may have set these itself.
  for (const char* paths : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"}) {
    if (!variable(paths).empty()) view.toolchain.spec.env[paths] = variable(paths);
  }
  // The real tools must not find the view again.
  Strings path = split(variable("PATH"), ':');
  std::erase(path, (view.folder / "bin").string());
  setenv("PATH", join(path, ":").c_str(), 1);
  Strings words = take_nvcc_flags("NVCC_PREPEND_FLAGS", view);
  const Strings appended = take_nvcc_flags("NVCC_APPEND_FLAGS", view);
  if (name != "nvcc") words.clear();
  append(words, arguments);
  if (name == "nvcc") append(words, appended);
  if (!view.configuring) words = with_own_toolkit(words, view.folder);
  if (name == "nvcc") return act_as_nvcc(view, words);
  return compile_host_code(view, name.ends_with("cc") ? Language::c : Language::cxx, words);
}

}  // namespace cubench
