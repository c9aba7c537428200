#include "slurm/commands.hpp"

#include <unistd.h>

#include "base/diagnosis.hpp"
#include "base/error.hpp"
#include "base/pattern.hpp"
#include "base/process.hpp"

namespace cubench {
namespace {

// Names reach the script as arguments, so that it holds nothing of the user's.
constexpr std::string_view kScript = R"(#!/bin/sh
cd "$1" 2>/dev/null
shift
exec "$@" "${SLURM_ARRAY_TASK_ID:-0}"
)";

Command slurm_command(const Strings& words) {
  Command command{words};
  command.timeout = std::chrono::minutes(2);
  // These would hide our jobs from squeue and scancel, send them elsewhere, or make sbatch wait.
  static const Pattern unwanted(
      R"(\A(SQUEUE_|SCANCEL_|SLURM_ARRAY_|SBATCH_(WAIT|ARRAY_INX|CLUSTERS|ERROR)\z))");
  std::erase_if(command.environment, [](const auto& entry) { return unwanted.found_in(entry.first); });
  return command;
}

std::string output_of(const Command& command) {
  const Finished finished = run_process(command);
  if (!finished.ok()) cannot_finish("{} failed: {}", command.words[0], first_error(finished));
  return finished.output;
}

// --gres and --tres-per-task name other resources too.
bool asks_for_gpus(const std::string& option) {
  static const Pattern request(R"(\A--(gpus(-per-\w+)?=|(gres|tres-per-task)=.*\b(gpu|mps|shard)\b))");
  return request.found_in(option);
}

std::string own_user() {
  return formatted("--user={}", getuid());
}

}  // namespace

void require_slurm() {
  for (const char* name : {"sbatch", "squeue", "scancel", "scontrol"}) {
    if (!find_program(name))
      bad_input("--slurm: {} is not on PATH; use a host that has Slurm's commands", name);
  }
}

Cluster ask_cluster() {
  return parse_cluster(output_of(slurm_command({"scontrol", "show", "config"})));
}

Cluster parse_cluster(std::string_view text) {
  static const Pattern size(R"(^MaxArraySize *= *(\d{1,9}))");
  static const Pattern tasks(R"(^SchedulerParameters *=.*\bmax_array_tasks=(\d{1,9}))");
  static const Pattern gres(R"(^GresTypes *=.*\bgpu\b)");
  const std::optional<double> largest = to_number(size.capture(text));
  if (!largest) cannot_finish("`scontrol show config` does not give MaxArraySize");
  return {static_cast<size_t>(std::min(*largest, to_number(tasks.capture(text)).value_or(*largest))),
          gres.found_in(text)};
}

void check_sbatch_option(const std::string& option) {
  static const Pattern long_option(R"(\A(--[a-z][-a-z]*)(=.*)?\z)");
  const std::string name = long_option.capture(option);
  if (name.empty())
    bad_input("--sbatch {}: give one long option at a time, such as --sbatch=--qos=high", option);
  for (const std::string& own : split("--array --job-name --output --error --chdir --wrap --wait --clusters "
                                      "--test-only --parsable --quiet --help --usage --version",
                                      ' ')) {
    // sbatch takes any unambiguous beginning of a name.
    if (own.starts_with(name)) bad_input("--sbatch {}: cubench cannot leave {} to you", option, own);
  }
  if (std::string_view("--export").starts_with(name) && std::count(option.begin(), option.end(), '=') > 1)
    bad_input("--sbatch {}: the run folder would record the value; set the variable before cubench", name);
}

Strings with_one_gpu(Strings options) {
  static const Pattern variable_name(R"(\ASBATCH_(GRES|GPUS(_PER_\w+)?|TRES_PER_TASK)\z)");
  Strings requests = options;
  for (const auto& [name, value] : inherited_environment()) {
    if (variable_name.found_in(name))
      requests.push_back((contains(name, "GPUS") ? "--gpus=" : "--gres=") + value);
  }
  if (std::ranges::any_of(requests, asks_for_gpus)) return options;
  // Only the last --gres counts, and it replaces the variable's.
  std::string others = variable("SBATCH_GRES");
  for (const std::string& option : options)
    others = option.starts_with("--gres=") ? option.substr(option.find('=') + 1) : others;
  options.push_back("--gres=gpu:1" + (others.empty() || others == "none" ? "" : "," + others));
  return options;
}

Strings without_gpus(const Strings& options) {
  Strings kept;
  for (const std::string& option : options) {
    const size_t value = option.find('=') + 1;
    Strings resources = split(option.substr(value), ',');
    std::erase_if(resources,
                  [&](const std::string& one) { return asks_for_gpus(option.substr(0, value) + one); });
    if (!asks_for_gpus(option)) {
      kept.push_back(option);
    } else if (!resources.empty()) {
      kept.push_back(option.substr(0, value) + join(resources, ","));
    }
  }
  return kept;
}

std::string submit(const Submission& submission, const Cluster& cluster) {
  const bool is_array = cluster.largest_array > 0;
  if (contains(submission.folder.string(), "\\"))
    bad_input("Slurm cannot write logs to {}, whose name holds a backslash", submission.folder.string());
  const Path script = submission.folder / "job.sh";
  write_file(script, kScript, true);
  Strings words{"sbatch"};
  append(words, submission.options);
  // An option that lacks its value takes the next word, so that one is spare.
  append(words, {"--parsable", "--parsable", "--job-name=" + submission.name,
                 "--chdir=" + submission.folder.string(), "--open-mode=append",
                 "--output=" + replace_all(submission.folder.string(), "%", "%%") +
                     (is_array ? "/%a.log" : "/0.log")});
  if (is_array) words.push_back(formatted("--array=0-{}", submission.tasks - 1));
  append(words, {script.string(), fs::current_path().string()});
  append(words, submission.command);
  const Finished finished = run_process(slurm_command(words));
  if (!finished.ok()) {
    bad_input("Slurm did not take the job: {}",
              finished.errors.empty() ? finished.failure : shortened(trim(finished.errors), 1000));
  }
  static const Pattern number(R"(^(\d+)(;.*)?$)");
  return number.capture(finished.output);
}

bool QueuedTask::has_ended() const {
  static const Strings ends{"BOOT_FAIL", "CANCELLED",     "COMPLETED", "DEADLINE", "FAILED",
                            "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"};
  return has(ends, state);
}

Queue ask_queue(const Strings& names) {
  return parse_queue(
      output_of(slurm_command({"squeue", "--noheader", "--all", "--array", "--states=all", own_user(),
                               "--name=" + join(names, ","), "--format=%j|%K|%T|%r"})));
}

Queue parse_queue(std::string_view text) {
  static const Pattern line(R"(^([^|\n]+)\|(\d{1,9}|N/A)\|(\w+)\|(.*)$)");
  Queue queue;
  for (const Strings& match : line.find_all(text)) {
    const QueuedTask task{match[3], match[4]};
    // In a federation a job has a line for each cluster.
    const auto index = static_cast<size_t>(to_number(match[2]).value_or(0));
    const auto [entry, added] = queue.try_emplace({match[1], index}, task);
    if (task.state != "REVOKED") entry->second = task;
  }
  return queue;
}

void cancel_job(const std::string& name) {
  Command command = slurm_command({"scancel", "--quiet", own_user(), "--name=" + name});
  command.interruptible = false;
  output_of(command);
}

}  // namespace cubench
