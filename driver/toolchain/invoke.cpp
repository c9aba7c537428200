#include "toolchain/invoke.hpp"

#include <set>

#include "base/diagnosis.hpp"
#include "base/error.hpp"
#include "base/meter.hpp"
#include "inspect/linking.hpp"
#include "toolchain/environment.hpp"
#include "toolchain/porting.hpp"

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
    invocation.diagnostics = diagnostics_in(replace_all(
        without_values_of(secrets, finished.errors + finished.output), scratch.string() + "/", ""));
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

Command instrumented(const Toolchain& toolchain, const Strings& words, const Path& folder,
                     const Path& scratch, const Limits& limits) {
  fs::create_directories(scratch / "bin");
  if (!fs::is_symlink(scratch / "bin/ptxas")) fs::create_symlink(own_executable(), scratch / "bin/ptxas");
  Command command = command_for(toolchain, words, folder, scratch, limits);
  command.environment["CUBENCH_PTXAS"] = toolchain.ptxas.path;
  command.environment["CUBENCH_PTX_FILTER"] = quote_words(toolchain.spec.ptx_filter);
  command.environment["CUBENCH_MODULES"] = (scratch / "modules").string();
  family_of(toolchain).instrument(toolchain, scratch, command);
  append(command.words, {"-MD", "-MF", (scratch / "deps").string()});
  return command;
}

void read_modules_and_phases(const Toolchain& toolchain, const Path& scratch, Invocation& invocation) {
  invocation.sample.add(family_of(toolchain).phases(scratch));
  invocation.modules = family_of(toolchain).modules(toolchain, scratch);
  for (const Module& module : invocation.modules) {
    const Strings usage = split(read_if_present(module.file(".time")).value_or(""), ' ');
    if (usage.size() == 2)
      invocation.sample.add(
          one_phase("ptxas", Seconds(to_number(usage[0]).value_or(0)), to_number(usage[1]).value_or(0)));
  }
}

Invocation compile_as_asked(const Toolchain& toolchain, const CompileRequest& request, const Path& scratch,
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
  const Command command = instrumented(toolchain, words, request.folder, scratch, limits);
  const FlagComplaints complaints =
      family.complaints(toolchain, run_into(invocation, command, words, scratch, toolchain.spec.pass_env),
                        request.flags, request.language);
  if (CompileRequest fewer = request; drop_unknown(complaints, fewer.flags)) {
    invocation = compile_as_asked(toolchain, fewer, scratch / "again", limits);
    append(invocation.ignored_flags, complaints.unknown);
    return invocation;
  }
  invocation.ignored_flags = complaints.unused;
  if (invocation.error.empty()) invocation.error = complaints.error;
  if (!invocation.error.empty()) return invocation;

  read_modules_and_phases(toolchain, scratch, invocation);
  invocation.used_dialect = request.with_dialect;
  invocation.recipe = {
      Recipe::Kind::compile, toolchain, {words}, request.folder.string(), request.object.string()};
  Strings more = split(read_if_present(scratch / "headers").value_or(""), '\n');
  more.push_back(request.source);
  invocation.inputs = inputs_of(scratch / "deps", more, request.folder, scratch);

  const bool link_time = value_of(request.flags, "--dlink-time-opt").has_value();
  if (!is_file(fs::absolute(request.object, request.folder))) {
    invocation.error = "the compiler wrote no object file";
  } else if (request.language == Language::cuda && invocation.modules.empty() && !link_time) {
    invocation.error = "the compiler did not call this variant's ptxas; is a compiler cache in front of it?";
  }
  return invocation;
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

Strings inputs_of(const Path& dependencies, Strings more, const Path& folder, const Path& scratch) {
  append(more, parse_dependencies(read_if_present(dependencies).value_or("")));
  return real_inputs(more, folder, scratch);
}

Invocation invoke_compiler(const Toolchain& toolchain, const CompileRequest& request, const Path& scratch,
                           const Limits& limits) {
  Invocation plain = compile_as_asked(toolchain, request, scratch, limits);
  const Path header = family_of(toolchain).dialect_header();
  const bool may_lack_dialect = !plain.diagnostics.empty() && plain.ended_by_itself && !header.empty() &&
                                request.language == Language::cuda && !request.with_dialect;
  if (!may_lack_dialect) return plain;
  CompileRequest again = request;
  again.with_dialect = true;
  Invocation helped = compile_as_asked(toolchain, again, scratch / "dialect", limits);
  helped.log = plain.log + "# Again, with cubench's header for nvcc's dialect:\n" + helped.log;
  if (!helped.error.empty()) {
    Strings files = split(read_if_present(scratch / "headers").value_or(""), '\n');
    files.insert(files.begin(), request.source);
    suspect_nvcc_macro(files, request.folder, toolchain.toolkit.include_folder, helped.diagnostics);
  }
  // What still fails is what the user must mend, unless the header itself is at fault.
  const auto is_in_header = [&](const Diagnostic& error) {
    return contains(error.place, header.filename().string());
  };
  return std::ranges::any_of(helped.diagnostics, is_in_header) ? plain : helped;
}

Invocation invoke_again(const Recipe& recipe, const Path& scratch, const Limits& limits,
                        const Environment& more) {
  Invocation invocation;
  for (Strings words : recipe.commands) {
    for (std::string& word : words) {
      if (word == recipe.output || word == recipe.output + kDeviceLinkEnding)
        word = (scratch / Path(word).filename()).string();
    }
    Command command = recipe.kind == Recipe::Kind::compile
                          ? instrumented(recipe.toolchain, words, recipe.folder, scratch, limits)
                          : command_for(recipe.toolchain, words, recipe.folder, scratch, limits);
    for (const auto& [name, value] : more) command.environment[name] = value;
    run_into(invocation, command, words, scratch, recipe.toolchain.spec.pass_env);
    if (!invocation.error.empty()) return invocation;
  }
  CompileSample& sample = invocation.sample;
  if (recipe.kind == Recipe::Kind::compile) {
    read_modules_and_phases(recipe.toolchain, scratch, invocation);
  } else {
    sample.add(
        one_phase(recipe.kind == Recipe::Kind::link ? "link" : "host", sample.cpu, sample.peak_memory));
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
  invocation.sample.add(one_phase("link", invocation.sample.cpu, invocation.sample.peak_memory));
  invocation.recipe = {Recipe::Kind::link, toolchain, commands, folder.string(), output.string()};
  // The linker escapes nothing, and gives each file a line of its own.
  Strings names;
  for (const std::string& line : split(read_if_present(scratch / "deps").value_or(""), '\n')) {
    if (line.ends_with(':')) names.push_back(line.substr(0, line.size() - 1));
  }
  invocation.inputs = real_inputs(names, folder, scratch);
  return invocation;
}

}  // namespace cubench
