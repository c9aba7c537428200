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
void add_named_files(const CompileRequest& request, Hasher& key) {
  for (const Flag& flag : request.flags) {
    const std::string& text = flag.rule != nullptr ? flag.value : flag.name;
    const Path file = fs::absolute(text.substr(text.find_last_of("=@") + 1), request.folder);
    if (flag.step() == Step::compile && is_file(file)) key.add("named", hash_of_file(file));
  }
}

void take_first_round(const BuildJob& job, Task& task, Invocation& invocation) {
  CacheEntry& result = task.result;
  result.compile.size = static_cast<double>(fs::file_size(task.output));
  result.compile.code.link_records = std::move(invocation.link_records);
  result.compile.ignored_flags = std::move(invocation.ignored_flags);
  for (const Module& module : invocation.modules) result.compile.code.add(Cache::keep_module(module.stem));
  std::erase_if(invocation.inputs, [&](const std::string& input) { return is_within(input, job.work); });
  result.inputs = std::move(invocation.inputs);
  // A quoted #include looks beside the including file first.
  std::set<std::string> folders(task.search_folders.begin(), task.search_folders.end());
  for (const std::string& input : result.inputs) folders.insert(Path(input).parent_path().string());
  result.search_folders.assign(folders.begin(), folders.end());
}

struct TaskRound {
  Task* task;
  int round;
};

Invocation run_round(const BuildJob& job, const TaskRound& step) {
  const TempFolder scratch(job.work);
  const Path output = scratch.path() / step.task->output.filename();
  Invocation invocation = step.task->invoke(output, scratch.path());
  if (step.round == 0 && invocation.error.empty()) {
    fs::create_directories(step.task->output.parent_path());
    fs::rename(output, step.task->output);
    take_first_round(job, *step.task, invocation);
  }
  return invocation;
}

// Variants take each round in a new order, so that none always starts beside a longer job.
std::vector<TaskRound> plan_rounds(const BuildJob& job, const std::vector<TaskGroup>& groups, int rounds) {
  std::mt19937_64 random(job.run.plan.settings.seed);
  std::vector<TaskRound> steps;
  for (TaskGroup group : groups) {
    for (int round = 0; round < rounds; ++round) {
      std::shuffle(group.begin(), group.end(), random);
      for (Task* task : group) {
        const Compile& compile = task->result.compile;
        if (task->ok() && !compile.cached && round >= std::ssize(compile.samples))
          steps.push_back({task, round});
      }
    }
  }
  return steps;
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
                  const Path& output, size_t copy) {
  Task task;
  task.label = request.source + " under " + toolchain.spec.name;
  task.output = output;
  task.result.compile.source = request.source;
  task.result.compile.error = toolchain.probe.error;
  Flags shown = request.flags;
  for (Flag& flag : shown) flag.value = flag.is_path() ? with_tilde(flag.value) : flag.value;
  task.result.compile.used_flags = shown_flags(shown);
  if (request.source.starts_with('-')) request.source = "./" + request.source;
  Hasher key;
  key.add("toolchain", toolchain_identity(toolchain)).add("folder", request.folder.string());
  try {
    request.object = "object.o";
    key.add("compile", family_of(toolchain).compile(toolchain, request));
  } catch (const Error& error) {
    task.result.compile.error = error.what();
  }
  add_named_files(request, key);
  task.key = key.add("copy", std::to_string(copy)).digest();
  task.search_folders = folders_in(request.flags, request.folder, {"--include-path", "--system-include"});
  append(task.search_folders, {toolchain.toolkit.include_folder, "/usr/local/include", "/usr/include"});
  const Environment environment = build_environment(toolchain.spec);
  for (const char* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"}) {
    if (environment.contains(name)) append(task.search_folders, split(environment.at(name), ':'));
  }
  task.invoke = [&toolchain, request, limits](const Path& object, const Path& scratch) {
    CompileRequest now = request;
    now.object = object;
    return invoke_compiler(toolchain, now, scratch, limits);
  };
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
  task.invoke = [&toolchain, flags, folder, limits](const Path& program, const Path& scratch) {
    return invoke_linker(toolchain, flags, folder, program, scratch, limits);
  };
  return task;
}

void run_tasks(const BuildJob& job, const std::vector<TaskGroup>& groups, int rounds,
               const std::string& activity) {
  std::vector<Task*> tasks;
  for (const TaskGroup& group : groups) tasks.insert(tasks.end(), group.begin(), group.end());
  parallel_for(job.options.use_cache ? tasks.size() : 0, job.options.jobs, [&](size_t i) {
    Task& task = *tasks[i];
    if (!task.ok() || !task.result.compile.samples.empty()) return;
    std::optional<CacheEntry> entry = job.cache.find(task.key, task.output);
    if (!entry || std::ssize(entry->compile.samples) < rounds) return;
    entry->compile.used_flags = task.result.compile.used_flags;
    task.result = std::move(*entry);
  });

  const std::vector<TaskRound> steps = plan_rounds(job, groups, rounds);
  std::map<Task*, int> outstanding;
  for (const TaskRound& step : steps) {
    ++outstanding[step.task];
    step.task->result.compile.samples.resize(rounds);
    step.task->result.compile.batch = job.batch;
  }
  Progress progress(activity, steps.size());
  std::mutex mutex;
  Admission admission;
  parallel_for(steps.size(), job.options.jobs, [&](size_t i) {
    const auto [task, round] = steps[i];
    Compile& compile = task->result.compile;
    std::unique_lock lock(mutex);
    if (task->ok()) {
      lock.unlock();
      Invocation invocation;
      admission.run([&] {
        invocation = run_round(job, steps[i]);
        return invocation.starved;
      });
      lock.lock();
      if (round == 0 || !invocation.error.empty()) task->log = std::move(invocation.log);
      if (task->ok()) compile.error = replace_all(invocation.error, job.work.string() + "/", "");
      compile.samples[round] = invocation.sample;
    }
    const bool finished = --outstanding[task] == 0;
    lock.unlock();
    if (finished && task->ok()) job.cache.store(task->key, task->result, task->output);
    if (finished && !task->ok())
      compile = {.source = compile.source, .error = compile.error, .used_flags = compile.used_flags};
    progress.step(task->label);
  });
}

}  // namespace cubench
