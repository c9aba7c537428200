#include "measure/installed_program.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"
#include "inspect/elf.hpp"
#include "store/run_folder.hpp"
#include "toolchain/family.hpp"

namespace cubench {
namespace {

Path verified(const Path& folder, const std::string& name, const std::string& hash) {
  Path file = file_in_run(folder, name);
  if (!is_file(file))
    bad_input("{} lacks {}; a run without its binaries can be reported, not measured", folder.string(), name);
  if (hash_of_file(file) != hash)
    bad_input("{} has changed since it was built; build the run again", file.string());
  return file;
}

// A zip file loses it.
void restore_mode(const Path& program) {
  if (is_file(program) && !is_program(program)) fs::permissions(program, fs::add_perms | fs::owner_exe);
}

std::map<std::string, Path> carried_files(const Path& folder, const Build& build) {
  std::map<std::string, Path> files;
  for (const Library& library : build.libraries) {
    if (!library.file.empty()) files[library.name] = verified(folder, library.file, library.hash);
  }
  return files;
}

Strings folders_here(const Build& build) {
  Strings folders;
  for (const std::string& folder : build.library_folders) folders.push_back(without_tilde(folder).string());
  return folders;
}

}  // namespace

InstalledProgram::InstalledProgram(const Run& run, size_t benchmark_index, size_t variant)
    : benchmark(run.plan.benchmarks[benchmark_index]),
      build(run.build(benchmark_index, variant)),
      run_folder_(real_path(run.folder)),
      folders_(folders_here(build)),
      search_(folders_, carried_files(run.folder, build)) {
  if (!build.cannot_run.empty()) {
    obstacle_ = without_time(kProcessCase, Status::failed, build.cannot_run);
    return;
  }
  command.folder = file_in_run(run.folder, build.folder);
  command.timeout = benchmark.timeout;
  command.memory_limit = static_cast<size_t>(benchmark.memory_limit);
  Strings own = benchmark.run.empty() ? Strings(1) : benchmark.run;
  if (!build.program.empty()) {
    own[0] = verified(run.folder, build.folder + "/" + build.program, build.program_hash).string();
    restore_mode(own[0]);
  }
  if (!build.loadable_hash.empty())
    loadable_ = verified(run.folder, build.folder + "/" + kLoadableFile, build.loadable_hash);
  for (const auto& [name, hash] : build.companions) restore_mode(verified(run.folder, name, hash));
  for (const std::string& name : build.executables) restore_mode(file_in_run(run.folder, name));
  command.words = benchmark.launcher;
  append(command.words, own);
  if (!build.lists_cases()) append(command.words, benchmark.args);
  if (!benchmark.stdin_file.empty()) command.input_file = command.folder / benchmark.stdin_file;

  set_environment(run.plan.variants[variant]);
  // A program that was built from the project knows only its copy. A script may name the original.
  const bool runs_script =
      !ElfFile::open(command.words[0]) || build.program.empty() || !benchmark.launcher.empty();
  if (build.shares_data || (runs_script && !build.copies.empty())) redirect_paths();
  check_libraries(own[0]);
}

void InstalledProgram::set_environment(const Variant& variant) {
  secrets_ = benchmark.pass_env;
  append(secrets_, variant.spec.pass_env);
  if (const Family* family = family_of(variant); family != nullptr && family->needs_warm_up()) {
    for (const auto& [name, value] : family->run_environment(warm_up_folder_.emplace().path()))
      command.environment[name] = value;
  }
  std::string library_path = search_.value();
  for (const Environment* given : {&benchmark.env, &variant.spec.env}) {
    for (const auto& [name, value] : *given) {
      command.environment[name] = value;
      if (name == "LD_LIBRARY_PATH") library_path += ":" + value;
    }
  }
  Strings folders = split(library_path, ':');
  std::erase_if(folders, [](const std::string& folder) { return !is_library_folder(folder); });
  command.environment["LD_LIBRARY_PATH"] = join(folders, ":");
}

void InstalledProgram::redirect_paths() {
  if (!is_file(run_folder_ / kRedirectFile)) return;  // a run of an earlier version
  Redirection redirection{
      .spared = {run_folder_}, .system = {"/proc", "/dev"}, .shared = {run_folder_ / kSharedDataFolder}};
  for (const auto& [original, copy] : build.copies) {
    // A file that was left behind on purpose has no copy.
    const Path place = file_in_run(run_folder_, copy);
    (fs::exists(place) ? redirection.preferred : redirection.replaced)
        .emplace_back(real_path(without_tilde(original)), place);
  }
  redirection.apply(plain_name(kRedirectFile), rules_folder_.emplace().path() / "rules", command.environment);
}

std::string InstalledProgram::without_own_paths(const std::string& text) const {
  const Strings names = split(build.folder, '/');
  return names.size() < 2 ? without_secrets(text)
                          : replace_all(without_secrets(text), names[0] + "/" + names[1], "bin/BUILD");
}

void InstalledProgram::check_libraries(const Path& program) {
  for (const auto& [name, file] : resolve_libraries(program, command.environment["LD_LIBRARY_PATH"])) {
    if (!file.empty()) linked_.push_back(file.string());
    if (file.empty()) {
      obstacle_ =
          without_time(kProcessCase, Status::skipped,
                       name + " is not on this host; install it, or put its folder on LD_LIBRARY_PATH");
    }
  }
  if (const std::string wrong = wrong_library(linked_); !wrong.empty())
    obstacle_ = without_time(kProcessCase, Status::failed, wrong);
}

std::string InstalledProgram::wrong_library(const Strings& loaded) const {
  for (const std::string& name : loaded) {
    const Path file = real_path(name);
    if (is_within(file, run_folder_)) continue;
    for (const Library& library : build.libraries) {
      if (!(file.filename().string() + ".").starts_with(library.name + ".")) continue;
      const auto has_it = [&](const std::string& folder) { return is_file(Path(folder) / library.name); };
      const auto own = std::find_if(folders_.begin(), folders_.end(), has_it);
      const bool right = library.file.empty()
                             ? own == folders_.end() || real_path(Path(*own) / library.name) == file
                             : hash_of_file(file) == library.hash;
      if (!right) {
        return formatted("it loads {}, which is not this variant's {}; look for an RPATH or LD_PRELOAD",
                         with_tilde(file), library.name);
      }
    }
  }
  return "";
}

Strings InstalledProgram::recorded_names(const Strings& loaded) const {
  Strings names;
  for (const std::string& name : loaded) {
    const Path file = real_path(name);
    append_new(names, is_within(file, run_folder_) ? file.lexically_relative(run_folder_).string()
                                                   : with_tilde(file));
  }
  return names;
}

std::string InstalledProgram::plain_name(const char* file) const {
  // The folder is linked, not the file, so that the file still finds its neighbours.
  const Path path = run_folder_ / file;
  return is_file(path) ? (search_.plain_name(path.parent_path()) / path.filename()).string() : "";
}

void equalize_environments(const std::vector<Command*>& commands) {
  const auto size = [](const Command* command) {
    size_t bytes = 0;
    for (const auto& [name, value] : command->environment) bytes += name.size() + value.size();
    for (const std::string& word : command->words) bytes += word.size();
    return bytes;
  };
  size_t most = 0;
  for (const Command* command : commands) most = std::max(most, command->environment.size());
  size_t largest = 0;
  for (Command* command : commands) {
    for (size_t i = 0; command->environment.size() < most; ++i)
      command->environment[formatted("CUBENCH_PADDING_{}", i)];
    command->environment["CUBENCH_PADDING"] = "";
    largest = std::max(largest, size(command));
  }
  for (Command* command : commands)
    command->environment["CUBENCH_PADDING"].assign(largest - size(command), '.');
}

}  // namespace cubench
