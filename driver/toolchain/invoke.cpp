#include "toolchain/invoke.hpp"

#include <set>

#include "base/diagnosis.hpp"
#include "base/error.hpp"
#include "base/meter.hpp"
#include "inspect/linking.hpp"
#include "toolchain/environment.hpp"

namespace cubench {
namespace {

Command command_for(const Toolchain& toolchain, Strings words, const Path& folder, const Path& scratch,
                    const Limits& limits) {
  Command command{std::move(words), build_environment(toolchain.spec), folder, limits.timeout};
  command.own_group = limits.own_group;
  command.environment["TMPDIR"] = scratch.string();
  return command;
}

// Returns all that it printed.
std::string run_into(Invocation& invocation, const Command& command, const Strings& shown,
                     const Path& scratch, const Strings& secrets) {
  constexpr size_t kLongestLog = kMebibyte;
  const Finished finished = run_metered(command, scratch);
  if (command.own_group) stop_if_disk_is_full(finished, scratch);  // else the outer cubench reads the log
  invocation.starved = was_starved(finished);
  invocation.ended_by_itself = finished.ending == Ending::exited && !invocation.starved;
  invocation.log += "$ " + quote_words(shown) + "\n" +
                    without_values_of(secrets, shortened(finished.output + finished.errors, kLongestLog));
  if (!finished.ok()) {
    invocation.log += "# " + finished.failure + "\n";
    const std::string line =
        replace_all(without_values_of(secrets, first_error(finished)), scratch.string() + "/", "");
    invocation.error = line.starts_with('/') ? with_tilde(line) : line;
  }
  invocation.sample.cpu += finished.cpu;
  invocation.sample.wall += finished.wall;
  invocation.sample.peak_memory =
      std::max(invocation.sample.peak_memory, static_cast<double>(finished.peak_memory));
  return finished.output + finished.errors;
}

Strings real_inputs(const Strings& names, const Path& folder, const Path& scratch) {
  std::set<std::string> inputs;
  for (const std::string& name : std::set<std::string>(names.begin(), names.end())) {
    // By the name that was opened: a link that is pointed elsewhere must count as a change.
    const Path path = fs::absolute(name, folder);
    if (!is_within(path, scratch) && is_file(path)) inputs.insert(path.string());
  }
  return {inputs.begin(), inputs.end()};
}

// Takes out the options for gcc that the compiler does not know, and returns whether there were any.
bool drop_unknown(const FlagComplaints& complaints, Flags& flags) {
  return std::erase_if(flags, [&](const Flag& flag) {
           return has(complaints.unknown, flag.rule != nullptr ? flag.value : flag.name);
         }) > 0;
}

}  // namespace

Strings parse_dependencies(std::string_view rule) {
  Strings names(1);
  bool targets_done = false;
  for (size_t i = 0; i < rule.size(); ++i) {
    const char c = rule[i];
    const char next = i + 1 < rule.size() ? rule[i + 1] : '\n';
    if ((c == '\\' && (next == ' ' || next == '#')) || (c == '$' && next == '$')) {
      names.back() += rule[++i];
    } else if (!targets_done && c == ':' && (next == ' ' || next == '\n')) {
      targets_done = true;
      names.assign(1, "");
    } else if (c == '\n') {
      break;
    } else if (c == ' ' || c == '\t' || (c == '\\' && next == '\n')) {
      i += c == '\\' ? 1 : 0;
      names.emplace_back();
    } else {
      names.back() += c;
    }
  }
  std::erase(names, "");
  return targets_done ? names : Strings{};
}

Invocation invoke_compiler(const Toolchain& toolchain, const CompileRequest& request, const Path& scratch,
                           const Limits& limits) {
  const Family& family = family_of(toolchain);
  Invocation invocation;
  Strings words;
  try {
    words = family.compile(toolchain, request);
  } catch (const Error& error) {
    invocation.error = invocation.log = error.what();
    return invocation;
  }
  fs::create_directories(scratch / "bin");
  if (!fs::is_symlink(scratch / "bin/ptxas")) fs::create_symlink(own_executable(), scratch / "bin/ptxas");
  Command command = command_for(toolchain, words, request.folder, scratch, limits);
  command.environment["CUBENCH_PTXAS"] = toolchain.ptxas.path;
  command.environment["CUBENCH_PTX_FILTER"] = quote_words(toolchain.spec.ptx_filter);
  command.environment["CUBENCH_MODULES"] = (scratch / "modules").string();
  family.instrument(toolchain, scratch, command);
  if (request.list_inputs) append(command.words, {"-MD", "-MF", (scratch / "deps").string()});
  const FlagComplaints complaints =
      family.complaints(toolchain, run_into(invocation, command, words, scratch, toolchain.spec.pass_env),
                        request.flags, request.language);
  if (CompileRequest fewer = request; drop_unknown(complaints, fewer.flags)) {
    invocation = invoke_compiler(toolchain, fewer, scratch, limits);
    append(invocation.ignored_flags, complaints.unknown);
    return invocation;
  }
  invocation.ignored_flags = complaints.unused;
  if (invocation.error.empty()) invocation.error = complaints.error;
  if (!invocation.error.empty()) return invocation;

  invocation.sample.phases =
      family.phases(read_if_present(scratch / "times").value_or(""), invocation.sample);
  invocation.modules = family.modules(toolchain, scratch);
  for (const Module& module : invocation.modules) {
    if (const std::optional<std::string> time = read_if_present(module.file(".time")))
      invocation.sample.phases["ptxas"] += Seconds(to_number(*time).value_or(0));
  }
  Strings names = parse_dependencies(read_if_present(scratch / "deps").value_or(""));
  for (const std::string& header : split(read_if_present(scratch / "headers").value_or(""), '\n'))
    names.push_back(header);
  names.push_back(request.source);
  if (request.list_inputs) invocation.inputs = real_inputs(names, request.folder, scratch);

  const bool link_time = value_of(request.flags, "--dlink-time-opt").has_value();
  if (!is_file(fs::absolute(request.object, request.folder))) {
    invocation.error = "the compiler wrote no object file";
  } else if (request.language == Language::cuda && invocation.modules.empty() && !link_time) {
    invocation.error = "the compiler did not call this variant's ptxas; is a compiler cache in front of it?";
  }
  return invocation;
}

Invocation invoke_linker(const Toolchain& toolchain, const Flags& flags, const Path& folder,
                         const Path& output, const Path& scratch, const Limits& limits) {
  Invocation invocation;
  std::vector<Strings> commands;
  try {
    commands = family_of(toolchain).link(toolchain, flags, output);
  } catch (const Error& error) {
    invocation.error = invocation.log = error.what();
  }
  for (const Strings& words : commands) {
    Command command = command_for(toolchain, words, folder, scratch, limits);
    if (&words == &commands.back())
      append(command.words, {"-Xlinker", "--dependency-file=" + (scratch / "deps").string()});
    if (!invocation.error.empty()) break;
    const std::string printed = run_into(invocation, command, words, scratch, toolchain.spec.pass_env);
    if (Flags fewer = flags;
        drop_unknown(family_of(toolchain).complaints(toolchain, printed, flags, Language::cxx), fewer))
      return invoke_linker(toolchain, fewer, folder, output, scratch, limits);
    if (invocation.link_records.empty())
      invocation.link_records = parse_nvlink_log(printed, toolchain.archs.at(0));
  }
  invocation.sample.phases["link"] = invocation.sample.cpu;
  // The linker escapes nothing, and gives each file a line of its own.
  Strings names;
  for (const std::string& line : split(read_if_present(scratch / "deps").value_or(""), '\n')) {
    if (line.ends_with(':')) names.push_back(line.substr(0, line.size() - 1));
  }
  invocation.inputs = real_inputs(names, folder, scratch);
  return invocation;
}

}  // namespace cubench
