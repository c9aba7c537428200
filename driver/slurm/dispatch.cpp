#include "slurm/dispatch.hpp"

#include <span>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/progress.hpp"
#include "slurm/commands.hpp"
#include "slurm/shard.hpp"

namespace cubench {
namespace {

// Tasks in a row that may end without finishing any benchmark.
constexpr int kMostTries = 4;
// A controller that restarts or fails over is back well within this.
constexpr std::chrono::minutes kLongestSilence(10);

// Benchmarks of one kind ask Slurm for the same things.
enum class Need { cores, one_gpu, whole_node };

Need need_of(const Benchmark& benchmark, Stage stage) {
  if (stage == Stage::build || !benchmark.gpu) return Need::cores;
  return benchmark.multi_gpu ? Need::whole_node : Need::one_gpu;
}

struct Watched {
  JobTask task;
  std::pair<std::string, size_t> key;  // in the Queue
};

std::string why_it_stopped(const JobTask& task, const TaskState& state, const std::string& slurm_state) {
  if (!state.error.empty()) return "failed " + state.error;
  if (slurm_state.empty()) return "left the queue unfinished";
  if (slurm_state == "TIMEOUT") return "reached its time limit (see --time)";
  if (slurm_state != "FAILED") return "ended as " + slurm_state;
  const Strings log = split(read_if_present(task.log_file()).value_or(""), '\n');
  return log.empty() ? "failed and left no log; do the nodes share the run folder?"
                     : "failed, and its log ends: " + shortened(log.back(), 300);
}

class Dispatcher {
 public:
  Dispatcher(const Dispatch& work, const SlurmOptions& options)
      : work_(work), options_(options), order_(work.order), jobs_(open_jobs(work.folder)) {
    order_.sbatch = options.sbatch;
    if (jobs_.empty()) return;
    const JobOrder& earlier = jobs_.back().order;
    if (order_.sbatch.empty()) order_.sbatch = earlier.sbatch;
    if (order_.gpus.empty()) order_.gpus = earlier.gpus;
    order_.budget = earlier.budget;
    for (const std::string& option : order_.sbatch) check_sbatch_option(option);
    for (const Job& job : jobs_) watch(job);
    say(formatted("Picking up {} from before", counted(jobs_.size(), "job")));
  }

  bool run() {
    if (jobs_.empty()) begin();
    for (; !advance(); pause_for(std::clamp<Seconds>(since(start_) / 100, Seconds(0.2), Seconds(5)))) {
      if (options_.detach) {
        say(status());
        return false;
      }
      show_progress();
    }
    if (failures_.empty() && work_.collect) work_.collect(ended_);
    for (const Job& job : jobs_) close_job(job);
    if (failures_.empty()) return true;
    cannot_finish("gave up after {} tries; the same command tries again, and the logs are in {}\n  {}",
                  kMostTries, (work_.folder / "slurm").string(), shortened(join(failures_, "\n  "), 4000));
  }

 private:
  // If Slurm refuses a part, none stays out.
  void begin() {
    try {
      submit_missing();
    } catch (const Error&) {
      cancel_jobs(work_.folder);
      throw;
    }
    asked_ = Clock::now();
  }

  // Returns whether nothing is left to wait for.
  bool advance() {
    // The controller serves everyone, so it is asked less often as the wait grows. Reading files costs less.
    const bool due =
        !asked_ || since(*asked_) >= std::clamp<Seconds>(since(start_) / 20, Seconds(1), Seconds(30));
    // The queue comes first: a task that had ended by then has written all that it will.
    const bool fresh = due && read_queue();
    std::erase_if(watched_, [&](const Watched& watched) { return settle(watched, fresh); });
    if (fresh) submit_missing();
    return watched_.empty() && missing().empty();
  }

  bool read_queue() {
    Strings names;
    for (const Watched& watched : watched_) append_new(names, watched.key.first);
    asked_ = Clock::now();
    try {
      queue_ = names.empty() ? Queue{} : ask_queue(names);
    } catch (const Error& error) {
      if (error.status() != Exit::unfinished) throw;
      if (options_.detach || since(answered_) > kLongestSilence)
        cannot_finish("{}; the jobs stay in the queue, and the same command picks them up", error.what());
      if (!std::exchange(silent_, true)) say(formatted("{}; trying again", error.what()));
      return false;
    }
    answered_ = Clock::now();
    silent_ = false;
    return true;
  }

  // Returns whether the task is over.
  bool settle(const Watched& watched, bool fresh) {
    const JobTask& task = watched.task;
    const TaskState state = task.state();
    done_.insert(state.done.begin(), state.done.end());
    if (state.ended) {
      ended_.push_back(task);
      return true;
    }
    const auto queued = queue_.find(watched.key);
    if (!fresh || (queued != queue_.end() && !queued->second.has_ended())) return false;
    task.withdraw();
    const std::string why = why_it_stopped(task, state, queued != queue_.end() ? queued->second.state : "");
    Strings given_up;
    for (const size_t benchmark : task.benchmarks()) {
      if (done_.contains(benchmark)) continue;
      tries_[benchmark] = state.done.empty() ? tries_[benchmark] + 1 : 0;
      if (tries_[benchmark] == kMostTries) given_up.push_back(work_.plan.benchmarks.at(benchmark).name);
    }
    say(formatted("Shard {} {}", task.name(), why));
    if (!given_up.empty()) failures_.push_back(shortened(join(given_up, ", "), 200) + ": " + why);
    return true;
  }

  void watch(const Job& job) {
    for (size_t index = 0; index < job.order.shards.size(); ++index) {
      JobTask task(job, index);
      const std::set<size_t> done = task.state().done;
      // What a withdrawn task built is not collected; what it measured is in its trial file.
      if (!task.is_withdrawn() || order_.stage == Stage::measure) done_.insert(done.begin(), done.end());
      if (!task.is_withdrawn()) watched_.push_back({std::move(task), {job.name(), index}});
    }
  }

  // The benchmarks that are neither done, out nor given up.
  [[nodiscard]] std::vector<size_t> missing() {
    std::set<size_t> covered = done_;
    for (const Watched& watched : watched_)
      covered.insert(watched.task.benchmarks().begin(), watched.task.benchmarks().end());
    std::vector<size_t> benchmarks = work_.benchmarks;
    std::erase_if(benchmarks, [&](size_t b) { return covered.contains(b) || tries_[b] >= kMostTries; });
    return benchmarks;
  }

  void submit_missing() {
    const std::vector<size_t> benchmarks = missing();
    if (benchmarks.empty()) return;
    if (!cluster_) cluster_ = ask_cluster();
    std::map<Need, std::vector<size_t>> kinds;
    for (const size_t b : benchmarks) kinds[need_of(work_.plan.benchmarks[b], order_.stage)].push_back(b);
    const size_t room = options_.shards - std::min(options_.shards, watched_.size());
    const size_t largest = std::max<size_t>(cluster_->largest_array, 1);
    for (const auto& [need, some] : kinds) {
      const auto shards = deal(some, std::max<size_t>(room * some.size() / benchmarks.size(), 1));
      for (size_t first = 0; first < shards.size(); first += largest) {
        const std::span part = std::span(shards).subspan(first, std::min(largest, shards.size() - first));
        order_.shards.assign(part.begin(), part.end());
        submit_order(need, *cluster_);
      }
    }
  }

  void submit_order(Need need, const Cluster& cluster) {
    // Slurm holds a requeued job back for minutes, so that is left to it only when no one is watching.
    Strings options{options_.detach ? "--requeue" : "--no-requeue"};
    if (order_.jobs != 0) options.push_back(formatted("--cpus-per-task={}", order_.jobs));
    // A partition may admit only jobs with a GPU, so the request stands where all the work is the host's.
    const bool is_mixed =
        order_.stage == Stage::measure && std::ranges::any_of(work_.plan.benchmarks, &Benchmark::gpu);
    append(options, need != Need::cores && cluster.has_gpu_gres ? with_one_gpu(order_.sbatch)
                    : need == Need::cores && is_mixed           ? without_gpus(order_.sbatch)
                                                                : order_.sbatch);
    if (need == Need::whole_node) options.emplace_back("--exclusive");

    const Job& job = jobs_.emplace_back(create_job(work_.folder, order_));
    // Building needs the files beside the installed program; measuring needs only the run folder.
    const Path program = order_.stage == Stage::build ? own_executable() : job.run_folder() / "cubench";
    const Strings command{program.string(), kTaskOption, job.folder.string()};
    const std::string number =
        submit({job.name(), job.folder, order_.shards.size(), options, command}, cluster);
    say(formatted("Submitted job {} with {}", number, counted(order_.shards.size(), "shard")));
    watch(job);
  }

  [[nodiscard]] std::string status() const {
    size_t running = 0;
    Strings reasons;
    for (const Watched& watched : watched_) {
      const auto queued = queue_.find(watched.key);
      if (queued == queue_.end()) continue;
      running += queued->second.state == "RUNNING" ? 1 : 0;
      if (queued->second.state != "RUNNING" && queued->second.reason != "None")
        append_new(reasons, queued->second.reason);
    }
    std::set<size_t> all = done_;
    all.insert(work_.benchmarks.begin(), work_.benchmarks.end());
    return formatted("{} of {} done; {} running, {} waiting{}", done_.size(),
                     counted(all.size(), "benchmark"), counted(running, "shard"), watched_.size() - running,
                     reasons.empty() ? "" : " (" + join(reasons, ", ") + ")");
  }

  // A wait can last for days, so a log gets the same line again only now and then.
  void show_progress() {
    const std::string now = status();
    if (now != std::exchange(shown_, now) || since(changed_) > std::chrono::minutes(10))
      changed_ = Clock::now();
    if (since(changed_) < std::chrono::seconds(6)) progress_.show(now, std::nullopt);
  }

  const Dispatch& work_;
  const SlurmOptions& options_;
  JobOrder order_;
  std::vector<Job> jobs_;
  std::optional<Cluster> cluster_;
  std::vector<Watched> watched_;
  std::vector<JobTask> ended_;
  std::set<size_t> done_;
  std::map<size_t, int> tries_;
  Strings failures_;

  Queue queue_;
  Clock::time_point start_ = Clock::now();
  std::optional<Clock::time_point> asked_;
  Clock::time_point answered_ = start_;
  bool silent_ = false;

  Progress progress_{"Slurm"};
  std::string shown_;
  Clock::time_point changed_ = start_;
};

}  // namespace

std::vector<std::vector<size_t>> deal(const std::vector<size_t>& benchmarks, size_t count) {
  std::vector<std::vector<size_t>> shards(std::min(count, benchmarks.size()));
  for (size_t i = 0; i < benchmarks.size(); ++i) shards.at(i % shards.size()).push_back(benchmarks[i]);
  return shards;
}

bool dispatch(const Dispatch& work, const SlurmOptions& options) {
  try {
    return Dispatcher(work, options).run();
  } catch (const Error& error) {
    if (error.status() == Exit::interrupted && cancel_jobs(work.folder) > 0) say("Cancelled this run's jobs");
    throw;
  }
}

size_t cancel_jobs(const Path& folder) {
  const std::vector<Job> jobs = open_jobs(folder);
  for (const Job& job : jobs) {
    try {
      cancel_job(job.name());
    } catch (const Error& error) {
      say(formatted("{}; the tasks of {} will stop by themselves", error.what(), job.name()));
    }
    close_job(job);
  }
  return jobs.size();
}

}  // namespace cubench
