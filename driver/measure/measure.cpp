#include "measure/measure.hpp"

#include <atomic>
#include <numeric>

#include "analyze/rows.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "measure/contest.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

// What each benchmark gets when no --budget is given.
constexpr Seconds kUsualTime{60};
constexpr int kLeastRounds = 3;
constexpr int kMostRounds = 60;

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
    station.use_tracer = gpu != nullptr && is_file(run_.folder / kTracerFile);
    for (const Trial& trial : run_.trials) {
      for (const CaseResult& result : trial.results)
        station.use_tracer = station.use_tracer && result.timer != "events";
    }
    return station;
  }

  // Whether the benchmark's earlier trials, if any, may be continued here.
  [[nodiscard]] bool continues_on(const Contest& contest, const Machine& machine) const {
    const auto earlier = std::find_if(run_.machines.begin(), run_.machines.end(), [&](const Machine& known) {
      return !contest.trials().empty() && known.id == contest.trials().back()->machine;
    });
    if (earlier == run_.machines.end()) return true;
    const bool alike = earlier->gpu == machine.gpu && earlier->driver == machine.driver &&
                       (!machine.gpu.empty() || earlier->cpu == machine.cpu);
    return alike && (earlier->gpu_uuid == machine.gpu_uuid || !options_.shard.empty());
  }

  [[noreturn]] void refuse_other_machine(const Contest& contest) const {
    bad_input(
        "{} was begun on another {} or driver, and times from two do not mix; `cubench measure --restart` "
        "begins again here",
        contest.benchmark().name, contest.benchmark().gpu ? "GPU" : "processor");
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
    std::vector<std::vector<Contest*>> queues(gpus.size());
    std::vector<Contest*> needing_all;
    for (Contest* contest : contests) {
      if (contest->benchmark().multi_gpu) {
        needing_all.push_back(contest);
      } else {
        queues[shortest_queue(*contest, stations, queues)].push_back(contest);
      }
    }
    parallel_for(gpus.size(), gpus.size(), [&](size_t i) {
      if (queues[i].empty()) return;
      const Descriptor lock = reserve_gpu(gpus[i]);
      stations[i].residents = await_quiet(stations[i].monitor, gpus[i]);
      take_turns(stations[i], queues[i], gpus.size());
    });
    if (!needing_all.empty())
      measure_on_all(stations[0], options_.gpus.empty() ? host.gpus : gpus, needing_all);
    return {};
  }

  [[nodiscard]] size_t shortest_queue(const Contest& contest, const std::vector<Station>& stations,
                                      const std::vector<std::vector<Contest*>>& queues) const {
    std::optional<size_t> best;
    for (size_t i = 0; i < stations.size(); ++i) {
      if (continues_on(contest, stations[i].machine) && (!best || queues[i].size() < queues[*best].size()))
        best = i;
    }
    if (!best) refuse_other_machine(contest);
    return *best;
  }

  void measure_on_all(Station& station, std::vector<Gpu> gpus, const std::vector<Contest*>& contests) {
    Strings uuids;
    for (const Gpu& gpu : gpus) uuids.push_back(gpu.uuid);
    if (!station.visible.empty()) station.visible = join(uuids, ",");
    // In one order, so that two runs cannot each hold what the other waits for.
    std::sort(gpus.begin(), gpus.end(), [](const Gpu& a, const Gpu& b) { return a.uuid < b.uuid; });
    std::vector<Descriptor> locks;
    for (const Gpu& gpu : gpus) {
      locks.push_back(reserve_gpu(gpu));
      const unsigned residents = await_quiet(Monitor(gpu.uuid), gpu);
      if (gpu.uuid == station.gpu->uuid) station.residents = residents;
    }
    take_turns(station, contests, 1);
  }

  // With a budget, each benchmark first gets an equal share of what is left; the undecided then share the
  // rest.
  void take_turns(Station& station, std::vector<Contest*> contests, size_t stations) {
    for (const Contest* contest : contests) {
      if (!continues_on(*contest, station.machine)) refuse_other_machine(*contest);
    }
    const std::optional<Seconds> budget = run_.plan.settings.budget;
    for (bool first_pass = true; !contests.empty() && (first_pass || (budget && waiting_ == 0));
         first_pass = false) {
      std::vector<Contest*> unfinished;
      for (size_t i = 0; i < contests.size(); ++i) {
        const size_t sharers = std::max(contests.size() - i, first_pass ? waiting_-- / stations : 0);
        const Seconds share = budget ? (*budget - since(start_)) / static_cast<double>(sharers) : kUsualTime;
        if (take_rounds(station, *contests[i], share) > 0 && !contests[i]->agenda().done())
          unfinished.push_back(contests[i]);
        contests[i]->rest();
      }
      contests = std::move(unfinished);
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
  Clock::time_point start_ = Clock::now();
  std::deque<Contest> contests_;
  std::atomic<size_t> waiting_ = 0;  // benchmarks that have not had their first share
};

}  // namespace

Hindrance measure_run(const Run& run, const MeasureOptions& options) {
  return Scheduler(run, options).measure();
}

}  // namespace cubench
