#include "compile/task.hpp"

#include <random>
#include <set>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "compile/admission.hpp"
#include "toolchain/probe.hpp"

namespace cubench {
namespace {

Strings folders_in(const Flags& flags, const Path& folder, std::initializer_list<const char*> keys) {
  Strings folders;
  for (const Flag& flag : flags) {
    for (const char* key : keys) {
      if (flag.is(key)) append_new(folders, fs::absolute(flag.value, folder).string());
    }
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
  result.compile.kernels = std::move(invocation.linked);
  for (const Module& module : invocation.modules) {
    for (Kernel& kernel : Cache::keep_module(module.stem))
      result.compile.kernels.push_back(std::move(kernel));
  }
  std::erase_if(invocation.inputs, [&](const std::string& input) { return is_within(input, job.work); });
  result.inputs = std::move(invocation.inputs);
  // A quoted #include looks beside the including file first.
  std::set<std::string> folders(task.search_folders.begin(), task.search_folders.end());
  for (const std::string& input : result.inputs) {
    const bool is_system =
        input.starts_with("/usr/") || input.starts_with("/lib") || contains(input, "/targets/");
    if (!is_system) folders.insert(Path(input).parent_path().string());
  }
  result.search_folders.assign(folders.begin(), folders.end());
}

struct Turn {
  Task* task;
  int round;
};

Invocation take_turn(const BuildJob& job, const Turn& turn) {
  const TempFolder scratch(job.work);
  const Path output = scratch.path() / turn.task->output.filename();
  Invocation invocation = turn.task->invoke(output, scratch.path());
  if (turn.round == 0 && invocation.error.empty()) {
    fs::create_directories(turn.task->output.parent_path());
    fs::rename(output, turn.task->output);
    take_first_round(job, *turn.task, invocation);
  }
  return invocation;
}

// Variants take each round in a new order, so that none always starts beside a longer job.
std::vector<Turn> plan_turns(const BuildJob& job, const std::vector<TaskGroup>& groups, int rounds) {
  std::mt19937_64 random(job.run.plan.settings.seed);
  std::vector<Turn> turns;
  for (TaskGroup group : groups) {
    for (int round = 0; round < rounds; ++round) {
      std::shuffle(group.begin(), group.end(), random);
      for (Task* task : group) {
        const Compile& compile = task->result.compile;
        if (task->ok() && !compile.cached && round >= std::ssize(compile.samples))
          turns.push_back({task, round});
      }
    }
  }
  return turns;
}

}  // namespace

Task compile_task(const Toolchain& toolchain, CompileRequest request, const Limits& limits,
                  const Path& output, size_t copy) {
  Task task;
  task.label = request.source + " under " + toolchain.spec.name;
  task.output = output;
  task.result.compile.source = request.source;
  task.result.compile.error = toolchain.probe.error;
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
    if (entry && std::ssize(entry->compile.samples) >= rounds) task.result = std::move(*entry);
  });

  const std::vector<Turn> turns = plan_turns(job, groups, rounds);
  std::map<Task*, int> outstanding;
  for (const Turn& turn : turns) {
    ++outstanding[turn.task];
    turn.task->result.compile.samples.resize(rounds);
    turn.task->result.compile.batch = job.batch;
  }
  Progress progress(activity, turns.size());
  std::mutex mutex;
  Admission admission;
  parallel_for(turns.size(), job.options.jobs, [&](size_t i) {
    const auto [task, round] = turns[i];
    Compile& compile = task->result.compile;
    std::unique_lock lock(mutex);
    if (task->ok()) {
      lock.unlock();
      Invocation invocation;
      admission.run([&] {
        invocation = take_turn(job, turns[i]);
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
    if (finished && !task->ok()) compile = {compile.source, compile.error, false, "", {}, 0, {}};
    progress.step(task->label);
  });
}

}  // namespace cubench
