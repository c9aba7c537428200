#include "compile/task.hpp"

#include <random>
#include <set>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "base/pattern.hpp"
#include "compile/admission.hpp"
#include "toolchain/environment.hpp"
#include "toolchain/probe.hpp"

namespace cubench {
namespace {

Strings folders_in(const Flags& flags, const Path& folder, std::initializer_list<const char*> keys) {
  Strings folders;
  for (const Flag& flag : flags) {
    for (const char* key : keys) {
      if (flag.is(key)) append_new(folders, fs::absolute(flag.value, folder).string());
    }
    // A folder among gcc's own options may be searched too, as after -iquote.
    static const Pattern gccs_option(R"(\A-(?:I|L|iquote|isystem|idirafter)=?)");
    const bool is_passed_on =
        flag.rule == nullptr || flag.is("--compiler-options") || flag.is("--linker-options");
    const std::string named =
        is_passed_on ? gccs_option.replace(flag.rule != nullptr ? flag.value : flag.name, "") : "";
    if (!named.empty() && is_folder(fs::absolute(named, folder)))
      append_new(folders, fs::absolute(named, folder).string());
  }
  return folders;
}

// A plugin, a profile or a tool's own options file is in no dependency list.
void add_named_files(const Flags& flags, const Path& folder, Hasher& key) {
  for (const Flag& flag : flags) {
    const std::string& text = flag.rule != nullptr ? flag.value : flag.name;
    const Path file = fs::absolute(text.substr(text.find_last_of("=@") + 1), folder);
    if (flag.step() == Step::compile && is_file(file)) key.add("named", hash_of_file(file));
  }
}

// A variable may name the copy, as CPATH does.
Hasher key_for(Toolchain toolchain, const Path& folder, const CacheScope& scope) {
  for (auto& [name, value] : toolchain.spec.env) value = scope.relocation.portable(value);
  Hasher key;
  key.add("toolchain", toolchain_identity(toolchain)).add("copy", std::to_string(scope.copy));
  key.add("folder", scope.relocation.portable(folder.string()));
  return key;
}

// A macro's value may end up in the code, so the place that it names is part of the key.
void add_command(const Strings& words, const Relocation& relocation, Hasher& key) {
  for (size_t i = 0; i < words.size(); ++i) {
    const bool is_macro = words[i].starts_with("-D") || words[i].starts_with("--define-macro") ||
                          (i > 0 && (words[i - 1] == "-D" || words[i - 1] == "--define-macro"));
    key.add("word", is_macro ? words[i] : relocation.portable(words[i]));
  }
}

Strings include_folders(const Toolchain& toolchain, const Flags& flags, const Path& folder) {
  Strings folders = folders_in(flags, folder, {"--include-path", "--system-include"});
  append(folders, {toolchain.toolkit.include_folder, "/usr/local/include", "/usr/include"});
  const Environment environment = build_environment(toolchain.spec);
  for (const char* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"}) {
    if (!environment.contains(name)) continue;
    for (const std::string& each : split(environment.at(name), ':'))
      folders.push_back(fs::absolute(each, folder).string());
  }
  return folders;
}

void run_task(const BuildJob& job, Task& task, Admission& admission) {
  fs::create_directories(task.output.parent_path());
  std::optional<TempFolder> scratch;
  Invocation invocation;
  admission.run([&] {
    invocation = task.invoke(scratch.emplace(job.work).path());
    return invocation.starved;
  });
  invocation.error = replace_all(invocation.error, job.work.string() + "/", "");
  std::erase_if(invocation.inputs, [&](const std::string& input) { return is_within(input, job.work); });
  if (const std::optional<std::string> input = job.cache.changed_input(invocation.inputs))
    cannot_finish("{} changed during the build, so the variants may differ in their source; run again",
                  *input);
  take_invocation(task, std::move(invocation), job.batch);
  store_in_cache(job.cache, task);
}

}  // namespace

Path harness_folder() {
  static const Path folder = real_path(data_folder() / "benchmarks/harness");
  return folder;
}

Strings shown_flags(const Flags& flags) {
  Strings words;
  for (const Flag& flag : flags) {
    if (flag.step() == Step::link || (flag.is_path() && is_within(flag.value, harness_folder()))) continue;
    words.push_back(one_word(flag));
  }
  return words;
}

Task compile_task(const Toolchain& toolchain, CompileRequest request, const Limits& limits,
                  const CacheScope& scope) {
  Task task;
  task.label = request.source + " under " + toolchain.spec.name;
  task.output = request.object;
  task.result.compile.source = request.source;
  task.result.compile.error = toolchain.probe.error;
  Flags shown = request.flags;
  for (Flag& flag : shown) flag.value = flag.is_path() ? with_tilde(flag.value) : flag.value;
  task.result.compile.used_flags = shown_flags(shown);
  if (request.source.starts_with('-')) request.source = "./" + request.source;
  Hasher key = key_for(toolchain, request.folder, scope);
  try {
    CompileRequest anywhere = request;
    anywhere.object = "object.o";
    add_command(family_of(toolchain).compile(toolchain, anywhere), scope.relocation, key);
  } catch (const Error& error) {
    task.result.compile.error = error.what();
  }
  add_named_files(request.flags, request.folder, key);
  task.key = key.digest();
  task.search_folders = include_folders(toolchain, request.flags, request.folder);
  task.invoke = [&toolchain, request, limits](const Path& scratch) {
    return invoke_compiler(toolchain, request, scratch, limits);
  };
  return task;
}

Task host_compile_task(const Toolchain& toolchain, const Strings& words, const Path& folder,
                       const CacheScope& scope) {
  Flags flags;  // as they are, since gcc's options are not nvcc's
  for (const std::string& word : words) flags.push_back(flag_for("-Xcompiler", word, Origin::benchmark));
  Hasher key = key_for(toolchain, folder, scope);
  key.add_identity(words.at(0));
  add_command(words, scope.relocation, key);
  flags.erase(flags.begin());
  add_named_files(flags, folder, key);
  Task task;
  task.key = key.digest();
  task.search_folders = include_folders(toolchain, flags, folder);
  return task;
}

Task link_task(const Toolchain& toolchain, const Flags& flags, const Path& folder, const Limits& limits,
               const Path& output, size_t copy) {
  Task task;
  task.label = "linking under " + toolchain.spec.name;
  task.output = output;
  task.result.compile.source = kLinkItem;
  Hasher key;
  key.add("toolchain", toolchain_identity(toolchain))
      .add("folder", folder.string())
      .add("archs", toolchain.archs);
  for (const Flag& flag : flags) {
    key.add("link",
            flag.is_file() ? Strings{hash_of_file(fs::absolute(flag.name, folder))} : nvcc_spelling(flag));
  }
  task.key = key.add("copy", std::to_string(copy)).digest();
  task.search_folders = folders_in(flags, folder, {"--library-path"});
  task.invoke = [&toolchain, flags, folder, limits, output](const Path& scratch) {
    return invoke_linker(toolchain, flags, folder, output, scratch, limits);
  };
  return task;
}

bool take_from_cache(Cache& cache, Task& task, int rounds, const std::string& batch) {
  std::optional<CacheEntry> entry = cache.find(task.key, task.output);
  if (!entry) return false;
  Compile& compile = entry->compile;
  compile.cached = compile.batch != batch;
  if (compile.cached && std::ssize(compile.samples) < rounds) return false;
  compile.source = task.result.compile.source;
  compile.used_flags = task.result.compile.used_flags;
  task.result = std::move(*entry);
  return true;
}

void take_invocation(Task& task, Invocation invocation, const std::string& batch) {
  CacheEntry& result = task.result;
  Compile& compile = result.compile;
  task.log = std::move(invocation.log);
  compile.error = std::move(invocation.error);
  compile.diagnostics = std::move(invocation.diagnostics);
  if (!task.ok()) return;
  task.recipe = std::move(invocation.recipe);
  compile.batch = batch;
  compile.samples = {invocation.sample};
  compile.size = is_file(task.output) ? static_cast<double>(fs::file_size(task.output)) : 0;
  compile.code.link_records = std::move(invocation.link_records);
  compile.ignored_flags = std::move(invocation.ignored_flags);
  compile.used_dialect = invocation.used_dialect;
  for (const Module& module : invocation.modules) compile.code.add(Cache::keep_module(module.stem));
  result.inputs = std::move(invocation.inputs);
  // A quoted #include looks beside the including file first.
  std::set<std::string> folders(task.search_folders.begin(), task.search_folders.end());
  for (const std::string& input : result.inputs) folders.insert(Path(input).parent_path().string());
  result.search_folders.assign(folders.begin(), folders.end());
}

void store_in_cache(Cache& cache, Task& task) {
  if (!task.ok()) return;
  CacheEntry entry = task.result;
  entry.compile.used_flags.clear();  // they may hold the value of a `pass_env` variable
  task.result.compile.identity = task.recipe.cache_entry =
      cache.store(task.key, std::move(entry), task.output);
}

void run_tasks(const BuildJob& job, const std::vector<TaskGroup>& groups, const std::string& activity) {
  // Variants take each source in a new order, so that none always starts beside a longer job.
  std::mt19937_64 random(job.run.plan.settings.seed);
  std::vector<Task*> tasks;
  for (TaskGroup group : groups) {
    std::shuffle(group.begin(), group.end(), random);
    std::ranges::copy_if(group, std::back_inserter(tasks), &Task::ok);
  }
  parallel_for(job.options.use_cache ? tasks.size() : 0, job.options.jobs, [&](size_t i) {
    if (take_from_cache(job.cache, *tasks[i], job.options.rounds.value_or(1), job.batch)) tasks[i] = nullptr;
  });
  std::erase(tasks, nullptr);
  Progress progress(activity, tasks.size());
  Admission admission;
  parallel_for(tasks.size(), job.options.jobs, [&](size_t i) {
    run_task(job, *tasks[i], admission);
    progress.step(tasks[i]->label);
  });
}

}  // namespace cubench
