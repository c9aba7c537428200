#include "slurm/jobs.hpp"

#include <mutex>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "store/json.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

constexpr const char* kOrderFile = "order.json";

}  // namespace

std::string Job::name() const {
  return "cubench-" + Hasher().add(order.token, folder.string()).digest().substr(0, 16);
}

Job create_job(const Path& run_folder, JobOrder order) {
  const Path parent = file_in_run(run_folder, "slurm");
  size_t number = list_folder(parent).size() + 1;
  while (fs::exists(parent / formatted("{:03}", number))) ++number;
  order.token = fs::unique_path("%%%%%%%%%%%%%%%%").string();
  Job job{parent / formatted("{:03}", number), std::move(order)};
  for (size_t index = 0; index < job.order.shards.size(); ++index) JobTask(job, index).offer();
  write_file(job.folder / kOrderFile, as_json(job.order) + "\n");
  return job;
}

std::optional<Job> load_job(const Path& folder) {
  const std::optional<std::string> text = read_if_present(folder / kOrderFile);
  if (!text) return std::nullopt;
  return Job{folder, parse_json<JobOrder>(*text, (folder / kOrderFile).string())};
}

std::vector<Job> open_jobs(const Path& run_folder) {
  std::vector<Job> jobs;
  for (const Path& folder : list_folder(run_folder / "slurm")) {
    if (std::optional<Job> job = load_job(file_in_run(run_folder, "slurm/" + folder.filename().string())))
      jobs.push_back(std::move(*job));
  }
  return jobs;
}

void close_job(const Job& job) {
  fs::remove(job.folder / kOrderFile);
  for (const Path& file : list_folder(job.folder)) {
    if (file.extension() != ".log") fs::remove(file);
  }
}

JobTask::JobTask(const Job& job, size_t index) : folder_(job.folder), index_(index) {
  if (index >= job.order.shards.size()) bad_input("{} has no task {}", job.folder.string(), index);
  benchmarks_ = job.order.shards[index];
}

std::string JobTask::name() const {
  return formatted("{}-{:04}", folder_.filename().string(), index_);
}

Path JobTask::file(const char* extension) const {
  return folder_ / (std::to_string(index_) + extension);
}

TaskState JobTask::state() const {
  TaskState state;
  const std::string text = read_if_present(file(".state")).value_or("");
  for (const std::string& line : split(std::string_view(text).substr(0, text.rfind('\n') + 1), '\n')) {
    state.ended = state.ended || line == "end";
    if (line.starts_with("error ")) state.error = line.substr(line.find(' ') + 1);
    for (const size_t benchmark : benchmarks_) {
      if (line == "end" || line == "done " + std::to_string(benchmark)) state.done.insert(benchmark);
    }
  }
  return state;
}

// The state file is made here because an NFS client goes on believing for a while that a file is missing.
void JobTask::offer() const {
  write_file(file(".owner"), "");
  write_file(file(".state"), "");
}

void JobTask::withdraw() const {
  fs::remove(file(".owner"));
}

void JobTask::take(const std::string& owner) const {
  if (!is_withdrawn()) write_file(file(".owner"), owner);
  confirm(owner);
}

void JobTask::confirm(const std::string& owner) const {
  if (read_if_present(file(".owner")) != owner)
    throw Error(Exit::interrupted, formatted("shard {} was withdrawn, or runs elsewhere by now", name()));
}

void JobTask::note_done(size_t benchmark) const {
  static std::mutex writing;  // each GPU has a thread
  const std::lock_guard lock(writing);
  append_line(file(".state"), "done " + std::to_string(benchmark));
}

void JobTask::note_end() const {
  append_line(file(".state"), "end");
}

void JobTask::note_error(const std::string& message) const {
  append_line(file(".state"), "error " + replace_all(message, "\n", " "));
}

}  // namespace cubench
