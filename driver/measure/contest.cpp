#include "measure/contest.hpp"

#include <mutex>
#include <random>
#include <set>

#include "analyze/gates.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "measure/program_output.hpp"
#include "measure/protocol.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

// The ceilings that these trials' cases can be set against, and the machine lacks.
std::vector<Slice> missing_ceilings(const Trials& trials, const Machine& machine) {
  std::set<std::string> names;
  for (const Trial* trial : trials) {
    for (const CaseResult& result : trial->results) {
      if (result.link == "memory" || result.link == "host") names.insert(result.link);
      for (const char* type : {"f32", "f64"}) {
        if (result.flops > 0 && contains(result.name, formatted("/{}/", type))) names.insert(type);
      }
    }
  }
  std::vector<Slice> slices;
  for (const std::string& name : names) {
    if (!machine.ceilings.contains(name)) slices.push_back({std::string(kCeilingPrefix) + name, 3, true});
  }
  return slices;
}

void take_ceilings(Trial& trial, Station& station) {
  std::erase_if(trial.results, [&](const CaseResult& result) {
    if (!result.name.starts_with(kCeilingPrefix)) return false;
    if (result.status == Status::ok && trial.spoiled.empty()) {
      station.machine.ceilings[result.name.substr(kCeilingPrefix.size())] =
          (result.bytes + result.flops) / result.time.count();
      station.machine_written = false;
    }
    return true;
  });
}

// A case that a harness program lacks was in a source that did not compile.
void explain_absence(CaseResult& result, const Build& build) {
  for (const Compile& compile : build.compiles) {
    if (result.message == kNoSuchCase && !compile.error.empty()) {
      result.message = compile.source + " did not compile: " + compile.error;
    }
  }
}

void keep_selected(Trial& trial, const Strings& filters, const std::string& benchmark) {
  std::erase_if(trial.results, [&](const CaseResult& result) {
    return !filters.empty() && !result.secondary && result.name != kProcessCase &&
           std::none_of(filters.begin(), filters.end(),
                        [&](const std::string& glob) { return selects(glob, benchmark, result.name); });
  });
}

bool has_failure(const Turn& turn) {
  return std::any_of(turn.trial.results.begin(), turn.trial.results.end(), [](const CaseResult& result) {
    return result.status == Status::failed || result.status == Status::wrong;
  });
}

}  // namespace

Contest::Contest(const Run& run, size_t benchmark, size_t runnable, Trials earlier)
    : run_(run),
      benchmark_(benchmark),
      runnable_(runnable),
      trials_(std::move(earlier)),
      next_round_(trials_.empty() ? 0 : trials_.back()->round + 1) {
  std::erase_if(trials_, std::mem_fn(&Trial::was_blocked));
  agenda_ = plan_round(run, benchmark, runnable, trials_);
}

void Contest::prepare(const Station& station) {
  for (size_t variant = sites_.size(); variant < run_.plan.variants.size(); ++variant) {
    sites_.emplace_back();
    if (run_.build(benchmark_, variant).kind == ProgramKind::none) continue;
    sites_.back() = std::make_unique<Site>(run_, benchmark_, variant);
    if (!station.visible.empty())
      sites_.back()->command.environment["CUDA_VISIBLE_DEVICES"] = station.visible;
  }
}

std::vector<Turn> Contest::make_turns(const Station& station, int round, std::vector<Turn>& blocked) const {
  std::vector<Turn> turns;
  for (size_t variant = 0; variant < sites_.size(); ++variant) {
    if (!agenda_.slices[variant]) continue;
    Turn turn{sites_[variant].get(), *agenda_.slices[variant]};
    std::optional<CaseResult> obstacle = turn.site->obstacle();
    const std::string too_old =
        station.gpu != nullptr ? driver_problem(run_.plan.variants[variant].toolkit, gpu_host()) : "";
    if (!too_old.empty()) obstacle = without_time(kProcessCase, Status::skipped, too_old);
    if (obstacle) turn.trial.results = {*obstacle};
    (obstacle ? blocked : turns).push_back(std::move(turn));
  }
  // The ceilings come once, after the first round has shown which are wanted.
  if (round > 0 && !turns.empty() && turns[0].site->build.kind == ProgramKind::harness &&
      own_trials_.size() <= 2 * sites_.size()) {
    const std::vector<Slice> ceilings = missing_ceilings(trials_, station.machine);
    turns[0].slices.insert(turns[0].slices.end(), ceilings.begin(), ceilings.end());
  }
  return turns;
}

void Contest::judge(std::vector<Turn>& turns, Station& station) const {
  std::vector<GpuState> states;
  const Turn* baseline = nullptr;
  for (const Turn& turn : turns) {
    states.push_back(turn.trial.gpu);
    if (turn.site == sites_[baseline_index(run_.plan)].get() && !turn.output.empty()) baseline = &turn;
  }
  const std::string spoiled = spoiled_by(states, station.residents);
  for (Turn& turn : turns) {
    Trial& trial = turn.trial;
    trial.spoiled = spoiled;
    take_ceilings(trial, station);
    for (CaseResult& result : trial.results) {
      explain_absence(result, turn.site->build);
      const std::string impossible =
          station.gpu != nullptr
              ? beyond_limit(result, *station.gpu, benchmark().multi_gpu ? station.machine.gpus : 1)
              : "";
      if (!impossible.empty()) result = without_time(result.name, Status::failed, impossible);
    }
    if (turn.site->build.kind != ProgramKind::harness)
      keep_selected(trial, run_.plan.settings.filters, benchmark().name);
    if (const std::string wrong = turn.site->wrong_library(trial.libraries); !wrong.empty()) {
      trial.results = {without_time(kProcessCase, Status::failed, wrong)};
    } else if (!turn.output.empty() && baseline == nullptr) {
      trial.unchecked = true;
    } else if (!turn.output.empty()) {
      const std::string difference = output_difference(baseline->output, turn.output, benchmark().tolerance);
      if (!difference.empty()) trial.results = {without_time(kProcessCase, Status::wrong, difference)};
    }
  }
}

// Libraries and kernels are written only when they are news.
void Contest::record(Turn& turn, int round, Station& station) {
  Trial& trial = own_trials_.emplace_back(std::move(turn.trial));
  trial.benchmark = benchmark().name;
  trial.variant = turn.site->build.variant;
  trial.round = round;
  trial.machine = station.machine.id;
  append(trial.libraries, turn.site->linked_libraries());
  trial.libraries = turn.site->recorded_names(trial.libraries);
  std::map<std::string, CaseResult*> results;
  for (CaseResult& result : trial.results) results[result.name] = &result;
  for (const Trial* earlier : trials_) {
    if (earlier->variant != trial.variant) continue;
    std::erase_if(trial.libraries, [&](const std::string& name) { return has(earlier->libraries, name); });
    for (const CaseResult& before : earlier->results) {
      const auto now = before.kernels.empty() ? results.end() : results.find(before.name);
      if (now != results.end() && now->second->kernels == before.kernels) now->second->kernels.clear();
    }
  }
  trials_.push_back(&trial);
  static std::mutex writing;  // the stations of one process share a file
  const std::lock_guard lock(writing);
  if (!std::exchange(station.machine_written, true)) append_machine(station.file, station.machine);
  append_trial(station.file, trial);
}

std::string Contest::take_round(Station& station, Clock::time_point deadline) {
  prepare(station);
  const int number = next_round_;
  const std::string name = formatted("{} {} {}", run_.plan.settings.seed, number, benchmark().name);
  std::mt19937_64 random(std::stoull(hash_of(name).substr(0, 16), nullptr, 16));

  std::vector<Turn> blocked;
  Round round{make_turns(station, number, blocked),
              random(),
              station.gpu,
              station.monitor,
              deadline,
              station.use_tracer,
              run_.plan.settings.threshold};
  std::shuffle(round.turns.begin(), round.turns.end(), random);
  const auto is_harness = [](const Turn& turn) { return turn.site->build.kind == ProgramKind::harness; };
  if (std::none_of(round.turns.begin(), round.turns.end(), is_harness)) {
    take_program_round(round);
  } else if (!std::all_of(round.turns.begin(), round.turns.end(), is_harness)) {
    bad_input("{} is on the harness under some variants only, so they cannot be compared", benchmark().name);
  } else if (!(harness_ ? *harness_ : harness_.emplace()).take(round, agenda_.rounds_left)) {
    harness_.reset();
    station.use_tracer = false;  // one timer for all
    return take_round(station, deadline);
  }
  judge(round.turns, station);
  if (station.confirm) station.confirm(std::any_of(round.turns.begin(), round.turns.end(), has_failure));
  std::string spoiled = round.turns.empty() ? "" : round.turns[0].trial.spoiled;
  for (std::vector<Turn>* turns : {&round.turns, &blocked}) {
    for (Turn& turn : *turns) record(turn, number, station);
  }
  ++next_round_;
  if (!spoiled.empty()) harness_.reset();  // so that only other users' processes are on the GPU
  agenda_ = plan_round(run_, benchmark_, runnable_, trials_);
  return spoiled;
}

}  // namespace cubench
