#include "measure/measure.hpp"

#include <mutex>
#include <numeric>
#include <span>

#include "analyze/rows.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "measure/benchmark_runner.hpp"
#include "measure/budget.hpp"
#include "measure/machine.hpp"
#include "measure/reservation.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

// Returns what others hold of the GPU while they do nothing with it.
GpuState await_quiet(const Monitor& monitor, const Gpu& gpu) {
  for (int patience = 12; monitor.is_busy(); --patience) {
    if (patience == 0) cannot_finish("{}", busy_problem(gpu));
    pause_for(std::chrono::milliseconds(250));
  }
  return monitor.read();
}

Seconds last_round_time(const Trials& trials) {
  Seconds time{};
  for (const Trial* trial : trials) time += trial->round == trials.back()->round ? trial->wall : Seconds{};
  return time;
}

enum class Hardware { one_gpu, all_gpus, host };

// A benchmark that is still to be measured.
struct Entry {
  BenchmarkRunner runner;
  Demand demand{};
  const GpuWorker* worker = nullptr;  // where it has had a turn, and so must stay

  [[nodiscard]] Hardware needs() const {
    const Benchmark& benchmark = runner.benchmark();
    return !benchmark.gpu ? Hardware::host : benchmark.multi_gpu ? Hardware::all_gpus : Hardware::one_gpu;
  }
};

// Gives the benchmarks their turns, as budget.hpp decides, on the hardware that each needs.
class Scheduler {
 public:
  Scheduler(const Run& run, const MeasureOptions& options)
      : run_(run), options_(options), progress_("measuring") {
    std::vector<size_t> chosen = options.benchmarks;
    if (chosen.empty()) chosen.resize(run.plan.benchmarks.size());
    if (options.benchmarks.empty()) std::iota(chosen.begin(), chosen.end(), 0);
    const std::vector<Trials> trials = trials_by_benchmark(run);
    const size_t runnable = count_runnable(run);
    for (const size_t benchmark : chosen) {
      if (!wants_measuring(run, benchmark)) continue;
      Entry& entry = entries_.emplace_back(Entry{{run, benchmark, runnable, trials[benchmark]}});
      entry.demand.is_open = entry.runner.next_round().is_needed();
      entry.demand.round_time = last_round_time(entry.runner.trials());
    }
  }

  Shortfall measure() {
    Shortfall shortfall =
        has_open(Hardware::one_gpu) || has_open(Hardware::all_gpus) ? open_gpus() : Shortfall{};
    if (has_open(Hardware::host)) host_.emplace(open_worker(nullptr, ""));
    for (Entry& entry : entries_) {
      if (!shortfall.reason.empty() && entry.needs() != Hardware::host) entry.demand.is_open = false;
      if (entry.demand.is_open) check_continues(entry);
    }
    for (size_t before = SIZE_MAX; std::exchange(before, turns_) != turns_;) {
      measure_on_each_gpu();
      measure_on_all_gpus();
      if (host_) take_turns(*host_, Hardware::host);
    }
    for (const Entry& entry : entries_) {
      if (entry.demand.is_open && entry.runner.trials().empty() && shortfall.reason.empty()) {
        shortfall.reason = formatted("the budget ended before one round of {}; give a larger --budget",
                                     entry.runner.benchmark().name);
      }
    }
    return shortfall;
  }

 private:
  [[nodiscard]] bool has_open(Hardware hardware) const {
    return std::ranges::any_of(
        entries_, [&](const Entry& entry) { return entry.demand.is_open && entry.needs() == hardware; });
  }

  [[nodiscard]] GpuWorker open_worker(const Gpu* gpu, const std::string& visible) const {
    GpuWorker worker{.gpu = gpu,
                     .visible = visible,
                     .monitor = Monitor(gpu != nullptr ? gpu->uuid : ""),
                     .machine = describe_machine(gpu),
                     .file = trial_file(run_.folder, options_.shard),
                     .confirm = options_.confirm};
    for (const Machine& known : run_.machines) {
      if (known.id == worker.machine.id) worker.machine.ceilings = known.ceilings;
    }
    return worker;
  }

  Shortfall open_gpus() {
    const GpuHost& host = gpu_host();
    if (host.problem != GpuHost::Problem::none)
      return {host.remedy, host.problem != GpuHost::Problem::broken_driver};
    gpus_ = choose_gpus(host, options_.gpus);
    for (const Gpu& gpu : gpus_) {
      if (std::string problem = arch_problem(run_.plan.archs, gpu); !problem.empty()) return {problem};
      const auto cannot_run = [&](const Variant& variant) { return !driver_problem(variant, gpu).empty(); };
      if (std::ranges::all_of(run_.plan.variants, cannot_run))
        return {driver_problem(run_.plan.variants[0], gpu)};
    }
    for (const Gpu& gpu : gpus_) workers_.push_back(open_worker(&gpu, options_.gpus.empty() ? "" : gpu.uuid));
    return {};
  }

  // As why_not_continued, for the trials that the benchmark had before this command.
  [[nodiscard]] std::string mismatch(const Entry& entry, const GpuWorker& worker) const {
    const Trials& trials = entry.runner.trials();
    const auto earlier = trials.empty()
                             ? run_.machines.end()
                             : std::ranges::find(run_.machines, trials.back()->machine, &Machine::id);
    return earlier == run_.machines.end()
               ? ""
               : why_not_continued(*earlier, worker.machine, !options_.shard.empty());
  }

  void check_continues(const Entry& entry) const {
    const std::span<const GpuWorker> places =
        entry.needs() == Hardware::host
            ? std::span(&*host_, 1)
            : std::span(workers_).first(entry.needs() == Hardware::all_gpus ? 1 : workers_.size());
    if (std::ranges::any_of(places, [&](const GpuWorker& worker) { return mismatch(entry, worker).empty(); }))
      return;
    bad_input("{} was begun {}, and such times do not mix; `cubench measure {} --restart` begins again here",
              entry.runner.benchmark().name, mismatch(entry, places[0]), quote_words({run_.folder.string()}));
  }

  void measure_on_each_gpu() {
    parallel_for(workers_.size(), workers_.size(), [&](size_t i) {
      GpuWorker& worker = workers_[i];
      const std::optional<Reservation> reservation =
          reserve_gpu(*worker.gpu, [&] { return has_turn(worker, Hardware::one_gpu); });
      if (!reservation) return;
      worker.idle = await_quiet(worker.monitor, *worker.gpu);
      take_turns(worker, Hardware::one_gpu);
    });
  }

  void measure_on_all_gpus() {
    if (workers_.empty() || !has_turn(workers_[0], Hardware::all_gpus)) return;
    const Reservation reservation = reserve_host();
    GpuWorker& worker = workers_[0];
    Strings uuids;
    for (const Gpu& gpu : options_.gpus.empty() ? gpu_host().gpus : gpus_) {
      uuids.push_back(gpu.uuid);
      const GpuState idle = await_quiet(Monitor(gpu.uuid), gpu);
      if (gpu.uuid == worker.gpu->uuid) worker.idle = idle;
    }
    const std::string own = std::exchange(worker.visible, worker.visible.empty() ? "" : join(uuids, ","));
    take_turns(worker, Hardware::all_gpus);
    worker.visible = own;
  }

  // The caller holds the mutex.
  [[nodiscard]] std::optional<NextTurn> find_turn(const GpuWorker& worker, Hardware hardware) const {
    std::vector<Demand> demands;
    for (const Entry& entry : entries_) {
      Demand& demand = demands.emplace_back(entry.demand);
      const bool may_come =
          entry.worker != nullptr ? entry.worker == &worker : mismatch(entry, worker).empty();
      demand.is_here = entry.needs() == hardware && may_come;
      // One that stays on another GPU runs beside this one, and takes none of its time.
      if (entry.needs() == hardware && !may_come) demand.is_open = false;
    }
    std::optional<Seconds> left = run_.plan.settings.budget;
    if (left && start_) *left -= since(*start_);
    return next_turn(demands, left, hardware == Hardware::one_gpu ? workers_.size() : 1);
  }

  bool has_turn(const GpuWorker& worker, Hardware hardware) {
    const std::lock_guard lock(mutex_);
    return find_turn(worker, hardware).has_value();
  }

  void take_turns(GpuWorker& worker, Hardware hardware) {
    std::unique_lock lock(mutex_);
    if (!start_) start_ = Clock::now();  // waiting for a GPU costs no budget
    while (const std::optional<NextTurn> turn = find_turn(worker, hardware)) {
      Entry& entry = entries_[turn->benchmark];
      entry.worker = &worker;
      ++entry.demand.turns;
      ++turns_;
      Demand demand = entry.demand;
      const bool had_trials = demand.turns > 1 && !entry.runner.trials().empty();
      lock.unlock();
      take_rounds(worker, entry.runner, turn->allowance, demand);
      entry.runner.rest();
      if (options_.finished && !had_trials && !entry.runner.trials().empty())
        options_.finished(entry.runner.index());
      lock.lock();
      entry.demand = demand;
    }
  }

  void take_rounds(GpuWorker& worker, BenchmarkRunner& runner, Allowance allowance, Demand& demand) {
    constexpr int kMostSpoiled = 10;
    const Clock::time_point begun = Clock::now();
    const Clock::time_point deadline =
        begun + std::chrono::duration_cast<Clock::duration>(allowance.cutoff());
    const NextRound& next = runner.next_round();
    Clock::time_point round_start = begun;
    try {
      for (int taken = 0, spoiled = 0;
           next.is_needed() && allowance.allows_round(since(begun), taken, demand.round_time, next.looks);) {
        progress_.show(formatted("{}, round {}, {} open", runner.benchmark().name, taken + 1,
                                 counted(next.open_cases, "case")),
                       std::min(demand.round_time * static_cast<double>(next.rounds_left),
                                allowance.share() - since(begun)));
        if (taken == 0 && spoiled == 0) runner.warm_up(worker, deadline);
        round_start = Clock::now();
        const std::string reason = runner.take_round(worker, deadline);
        demand.round_time = since(round_start);
        demand.cut_after = {};
        spoiled = reason.empty() ? 0 : spoiled + 1;
        if (spoiled == kMostSpoiled)
          cannot_finish("{} in {} rounds in a row; measure again when it is quiet and cool", reason, spoiled);
        if (spoiled > 0) worker.idle = await_quiet(worker.monitor, *worker.gpu);
        taken += spoiled == 0 ? 1 : 0;
      }
    } catch (const OutOfTime&) {
      demand.cut_after = since(round_start);
    }
    demand.is_open = next.is_needed();
  }

  const Run& run_;
  const MeasureOptions& options_;
  Progress progress_;
  std::vector<Gpu> gpus_;
  std::vector<GpuWorker> workers_;  // by GPU
  std::optional<GpuWorker> host_;

  std::mutex mutex_;  // for these, while the GPUs work side by side
  std::deque<Entry> entries_;
  std::optional<Clock::time_point> start_;
  size_t turns_ = 0;
};

}  // namespace

std::vector<size_t> open_benchmarks(const Run& run) {
  const std::vector<Trials> trials = trials_by_benchmark(run);
  const size_t runnable = count_runnable(run);
  std::vector<size_t> open;
  for (size_t benchmark = 0; benchmark < trials.size(); ++benchmark) {
    if (wants_measuring(run, benchmark) &&
        BenchmarkRunner(run, benchmark, runnable, trials[benchmark]).next_round().is_needed())
      open.push_back(benchmark);
  }
  return open;
}

Shortfall measure_run(const Run& run, const MeasureOptions& options) {
  return Scheduler(run, options).measure();
}

}  // namespace cubench
