#include "measure/measure.hpp"

#include <atomic>
#include <mutex>
#include <numeric>

#include "analyze/rows.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "measure/contest.hpp"
#include "measure/machine.hpp"
#include "measure/reservation.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

// What each benchmark gets when no --budget is given.
constexpr Seconds kUsualTime{60};
constexpr int kLeastRounds = 3;
// Of that, what is left for cases that two looks have not decided: a share of the run's, or the least.
constexpr Seconds kOvertime{15};
constexpr Seconds kLeastOvertime{5};

// Returns how many idle processes are on the GPU.
unsigned await_quiet(const Monitor& monitor, const Gpu& gpu) {
  for (int patience = 12; monitor.is_busy(); --patience) {
    if (patience == 0) cannot_finish("{}", busy_problem(gpu));
    pause_for(std::chrono::milliseconds(250));
  }
  return monitor.read().other_processes;
}

class Scheduler {
 public:
  Scheduler(const Run& run, const MeasureOptions& options)
      : run_(run), options_(options), progress_("measuring") {}

  Hindrance measure() {
    std::vector<size_t> chosen = options_.benchmarks;
    if (chosen.empty()) chosen.resize(run_.plan.benchmarks.size());
    if (options_.benchmarks.empty()) std::iota(chosen.begin(), chosen.end(), 0);
    const std::vector<Trials> trials = trials_by_benchmark(run_);
    const size_t runnable = count_runnable(run_);
    std::vector<Contest*> on_host;
    std::vector<Contest*> on_gpus;
    for (const size_t benchmark : chosen) {
      if (!wants_measuring(run_, benchmark)) continue;
      Contest& contest = contests_.emplace_back(run_, benchmark, runnable, trials[benchmark]);
      if (!contest.agenda().done()) (contest.benchmark().gpu ? on_gpus : on_host).push_back(&contest);
    }
    waiting_ = on_host.size() + on_gpus.size();
    Hindrance hindrance = on_gpus.empty() ? Hindrance{} : measure_on_gpus(on_gpus);
    if (!on_host.empty()) {
      Station station = open_station(nullptr, "");
      for (const Contest* contest : on_host) {
        if (!continues_on(*contest, station.machine)) refuse_other_machine(*contest, station.machine);
      }
      take_turns(station, on_host, 1);
    }
    for (const Contest& contest : contests_) {
      if (contest.trials().empty() && !contest.agenda().done() && hindrance.reason.empty()) {
        hindrance.reason = formatted("the budget ended before one round of {}; give a larger --budget",
                                     contest.benchmark().name);
      }
    }
    return hindrance;
  }

 private:
  Station open_station(const Gpu* gpu, const std::string& visible) const {
    Station station{gpu, visible, Monitor(gpu != nullptr ? gpu->uuid : ""), describe_machine(gpu),
                    trial_file(run_.folder, options_.shard)};
    for (const Machine& known : run_.machines) {
      if (known.id == station.machine.id) station.machine.ceilings = known.ceilings;
    }
    station.confirm = options_.confirm;
    station.use_tracer = gpu != nullptr && is_file(run_.folder / kTracerFile);
    for (const Trial& trial : run_.trials) {
      for (const CaseResult& result : trial.results)
        station.use_tracer = station.use_tracer && result.timer != "events";
    }
    return station;
  }

  // As why_not_continued, for the benchmark's earlier trials.
  [[nodiscard]] std::string mismatch(const Contest& contest, const Machine& machine) const {
    if (contest.trials().empty()) return "";
    const auto earlier = std::ranges::find(run_.machines, contest.trials().back()->machine, &Machine::id);
    return earlier == run_.machines.end() ? ""
                                          : why_not_continued(*earlier, machine, !options_.shard.empty());
  }

  [[nodiscard]] bool continues_on(const Contest& contest, const Machine& machine) const {
    return mismatch(contest, machine).empty();
  }

  [[noreturn]] void refuse_other_machine(const Contest& contest, const Machine& machine) const {
    bad_input("{} was begun {}, and such times do not mix; `cubench measure {} --restart` begins again here",
              contest.benchmark().name, mismatch(contest, machine), quote_words({run_.folder.string()}));
  }

  Hindrance measure_on_gpus(const std::vector<Contest*>& contests) {
    const GpuHost& host = gpu_host();
    const auto hindered = [&](const std::string& reason, bool no_gpu) {
      waiting_ -= contests.size();
      return Hindrance{reason, no_gpu};
    };
    if (host.problem != GpuHost::Problem::none)
      return hindered(host.remedy, host.problem != GpuHost::Problem::broken_driver);
    const std::vector<Gpu> gpus = choose_gpus(host, options_.gpus);
    for (const Gpu& gpu : gpus) {
      if (const std::string problem = arch_problem(run_.plan.archs, gpu); !problem.empty())
        return hindered(problem, false);
    }
    const auto too_old = [&](const Variant& variant) {
      return !driver_problem(variant.toolkit, host).empty();
    };
    if (std::all_of(run_.plan.variants.begin(), run_.plan.variants.end(), too_old)) {
      return hindered(driver_problem(run_.plan.variants[0].toolkit, host), false);
    }

    std::vector<Station> stations;
    stations.reserve(gpus.size());
    for (const Gpu& gpu : gpus) stations.push_back(open_station(&gpu, options_.gpus.empty() ? "" : gpu.uuid));
    std::vector<Contest*> needing_one;
    std::vector<Contest*> needing_all;
    for (Contest* contest : contests) {
      const bool is_multi = contest->benchmark().multi_gpu;
      const auto takes_it = [&](const Station& station) { return continues_on(*contest, station.machine); };
      if (is_multi ? !takes_it(stations[0]) : std::none_of(stations.begin(), stations.end(), takes_it))
        refuse_other_machine(*contest, stations[0].machine);
      (is_multi ? needing_all : needing_one).push_back(contest);
    }
    parallel_for(gpus.size(), gpus.size(), [&](size_t i) {
      const auto has_work = [&] { return count_for(stations[i], needing_one) > 0; };
      const std::optional<Reservation> reservation = reserve_gpu(gpus[i], has_work);
      if (!reservation) return;
      stations[i].residents = await_quiet(stations[i].monitor, gpus[i]);
      take_turns(stations[i], needing_one, gpus.size());
    });
    if (!needing_all.empty())
      measure_on_all(stations[0], options_.gpus.empty() ? host.gpus : gpus, needing_all);
    return {};
  }

  void measure_on_all(Station& station, const std::vector<Gpu>& gpus, std::vector<Contest*>& pool) {
    const Reservation reservation = reserve_host();
    Strings uuids;
    for (const Gpu& gpu : gpus) {
      uuids.push_back(gpu.uuid);
      const unsigned residents = await_quiet(Monitor(gpu.uuid), gpu);
      if (gpu.uuid == station.gpu->uuid) station.residents = residents;
    }
    if (!station.visible.empty()) station.visible = join(uuids, ",");
    take_turns(station, pool, 1);
  }

  size_t count_for(const Station& station, const std::vector<Contest*>& pool) {
    const std::lock_guard lock(pool_mutex_);
    return std::count_if(pool.begin(), pool.end(),
                         [&](const Contest* contest) { return continues_on(*contest, station.machine); });
  }

  // Takes the first benchmark that may run at the station out of the pool; null if there is none.
  Contest* next_for(const Station& station, std::vector<Contest*>& pool) {
    const std::lock_guard lock(pool_mutex_);
    const auto next = std::find_if(pool.begin(), pool.end(), [&](const Contest* contest) {
      return continues_on(*contest, station.machine);
    });
    if (next == pool.end()) return nullptr;
    Contest* const contest = *next;
    pool.erase(next);
    return contest;
  }

  // The `stations` that share the pool each take a benchmark when they are free, and keep it. With a budget,
  // each benchmark first gets an equal share of what is left; the undecided then share the rest.
  void take_turns(Station& station, std::vector<Contest*>& pool, size_t stations) {
    std::call_once(started_, [&] { start_ = Clock::now(); });  // waiting for a GPU costs no budget
    const std::optional<Seconds> budget = run_.plan.settings.budget;
    std::vector<Contest*> undecided;
    const auto take_share = [&](Contest& contest, size_t sharers) {
      const Seconds share = budget ? (*budget - since(start_)) / static_cast<double>(sharers) : kUsualTime;
      if (take_rounds(station, contest, share) > 0 && !contest.agenda().done()) undecided.push_back(&contest);
      contest.rest();
    };
    while (Contest* contest = next_for(station, pool)) {
      take_share(*contest, (waiting_-- + stations - 1) / stations);
      if (options_.finished && !contest->trials().empty()) options_.finished(contest->index());
    }
    while (budget && waiting_ == 0 && !undecided.empty()) {
      const std::vector<Contest*> again = std::exchange(undecided, {});
      for (size_t i = 0; i < again.size(); ++i) take_share(*again[i], again.size() - i);
    }
  }

  // Returns how many it took.
  int take_rounds(Station& station, Contest& contest, Seconds share) {
    constexpr int kMostSpoiled = 10;
    const std::optional<Seconds> budget = run_.plan.settings.budget;
    const Clock::time_point deadline =
        start_ + std::chrono::duration_cast<Clock::duration>(budget.value_or(kNoTimeout));
    const Clock::time_point begun = Clock::now();
    Seconds round_time = last_round_time(contest);
    int taken = 0;
    for (int spoiled = 0; !contest.agenda().done();) {
      if (!budget && taken > 0 && contest.agenda().looks >= 2) {
        share = std::min(share,
                         since(begun) + std::max(kOvertime / static_cast<double>(run_.plan.benchmarks.size()),
                                                 kLeastOvertime));
      }
      const bool fits = since(begun) + round_time <= share || taken < (budget ? 1 : kLeastRounds);
      if (!fits || Clock::now() + round_time >= deadline || (!budget && taken >= kMostRounds)) break;
      progress_.show(
          formatted("{}, round {}, {} open", contest.benchmark().name, taken + 1,
                    counted(contest.agenda().open_cases, "case")),
          std::min(round_time * static_cast<double>(contest.agenda().rounds_left), share - since(begun)));
      const Clock::time_point round_start = Clock::now();
      std::string reason;
      try {
        reason = contest.take_round(station, deadline);
      } catch (const OutOfTime&) {
        break;
      }
      round_time = since(round_start);
      spoiled = reason.empty() ? 0 : spoiled + 1;
      if (spoiled == kMostSpoiled)
        cannot_finish("{} in {} rounds in a row; measure again when it is quiet and cool", reason, spoiled);
      if (spoiled > 0) station.residents = await_quiet(station.monitor, *station.gpu);
      taken += spoiled == 0 ? 1 : 0;
    }
    return taken;
  }

  static Seconds last_round_time(const Contest& contest) {
    Seconds time{};
    for (const Trial* trial : contest.trials())
      time += trial->round == contest.trials().back()->round ? trial->wall : Seconds{};
    return time;
  }

  const Run& run_;
  const MeasureOptions& options_;
  Progress progress_;
  std::once_flag started_;
  Clock::time_point start_;
  std::mutex pool_mutex_;
  std::deque<Contest> contests_;
  std::atomic<size_t> waiting_ = 0;  // benchmarks that have not had their first share
};

}  // namespace

std::vector<size_t> open_benchmarks(const Run& run) {
  const std::vector<Trials> trials = trials_by_benchmark(run);
  const size_t runnable = count_runnable(run);
  std::vector<size_t> open;
  for (size_t benchmark = 0; benchmark < trials.size(); ++benchmark) {
    if (wants_measuring(run, benchmark) &&
        !Contest(run, benchmark, runnable, trials[benchmark]).agenda().done())
      open.push_back(benchmark);
  }
  return open;
}

Hindrance measure_run(const Run& run, const MeasureOptions& options) {
  return Scheduler(run, options).measure();
}

}  // namespace cubench
