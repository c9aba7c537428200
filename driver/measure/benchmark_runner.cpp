#include "measure/benchmark_runner.hpp"

#include <mutex>
#include <random>

#include "base/format.hpp"
#include "base/hash.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

bool has_failure(const PendingTrial& pending) {
  return std::ranges::any_of(pending.trial.results, [](const CaseResult& result) {
    return result.status == Status::failed || result.status == Status::wrong;
  });
}

// Libraries and kernels are written only when they are news.
void drop_what_is_known(Trial& trial, const Trials& earlier_trials) {
  std::map<std::string, CaseResult*> results;
  for (CaseResult& result : trial.results) results[result.name] = &result;
  for (const Trial* earlier : earlier_trials) {
    if (earlier->variant != trial.variant) continue;
    std::erase_if(trial.libraries, [&](const std::string& name) { return has(earlier->libraries, name); });
    for (const CaseResult& before : earlier->results) {
      const auto now = before.kernels.empty() ? results.end() : results.find(before.name);
      if (now != results.end() && now->second->kernels == before.kernels) now->second->kernels.clear();
    }
  }
}

}  // namespace

BenchmarkRunner::BenchmarkRunner(const Run& run, size_t benchmark, size_t runnable, Trials earlier)
    : run_(run),
      benchmark_(benchmark),
      runnable_(runnable),
      trials_(std::move(earlier)),
      round_number_(trials_.empty() ? 0 : trials_.back()->round + 1) {
  std::erase_if(trials_, std::mem_fn(&Trial::was_blocked));
  next_ = plan_round(run, benchmark, runnable, trials_);
  for (size_t variant = 0; variant < run.plan.variants.size() && kind_ == ProgramKind::none; ++variant)
    kind_ = run.build(benchmark, variant).kind;
  method_ = method_for(kind_);
}

void BenchmarkRunner::install(const GpuWorker& worker) {
  history_ = collect_rounds(run_, benchmark_, trials_);
  for (size_t variant = programs_.size(); variant < run_.plan.variants.size(); ++variant) {
    programs_.emplace_back();
    if (!run_.build(benchmark_, variant).has_program()) continue;
    programs_.back() = std::make_unique<InstalledProgram>(run_, benchmark_, variant);
    if (!worker.visible.empty())
      programs_.back()->command.environment["CUDA_VISIBLE_DEVICES"] = worker.visible;
  }
}

void BenchmarkRunner::rest() {
  method_->release_gpu();
  programs_.clear();
  history_.clear();
}

std::optional<CaseResult> BenchmarkRunner::obstacle_of(size_t variant, const GpuWorker& worker) const {
  const InstalledProgram& program = *programs_[variant];
  if (program.build.kind != kind_) {
    return without_time(kProcessCase, Status::failed,
                        formatted("it is another kind of program ({}) than under the other variants ({})",
                                  name_of(program.build.kind), name_of(kind_)));
  }
  const std::string unfit =
      worker.gpu != nullptr ? driver_problem(run_.plan.variants[variant], *worker.gpu) : "";
  return unfit.empty() ? program.obstacle() : without_time(kProcessCase, Status::skipped, unfit);
}

Round BenchmarkRunner::plan(const GpuWorker& worker, Clock::time_point deadline,
                            std::vector<PendingTrial>& blocked) const {
  const std::string name = formatted("{} {} {}", run_.plan.settings.seed, round_number_, benchmark().name);
  std::mt19937_64 random(std::stoull(hash_of(name).substr(0, 16), nullptr, 16));
  Round round{.run = run_,
              .runnable = runnable_,
              .trials = {},
              .baseline = programs_[baseline_index(run_.plan)].get(),
              .history = history_,
              .rounds_ahead = next_.rounds_left,
              .seed = random(),
              .threshold = run_.plan.settings.threshold,
              .deadline = deadline,
              .gpu = worker.gpu,
              .monitor = worker.monitor,
              .has_tracer = worker.gpu != nullptr && is_file(run_.folder / kTracerFile),
              .machine = worker.machine};
  for (size_t variant = 0; variant < programs_.size(); ++variant) {
    if (!next_.cases[variant]) continue;
    PendingTrial pending{programs_[variant].get(), *next_.cases[variant]};
    const std::optional<CaseResult> obstacle = obstacle_of(variant, worker);
    if (obstacle) pending.trial.results = {*obstacle};
    (obstacle ? blocked : round.trials).push_back(std::move(pending));
  }
  std::shuffle(round.trials.begin(), round.trials.end(), random);
  return round;
}

void BenchmarkRunner::warm_up(const GpuWorker& worker, Clock::time_point deadline) {
  install(worker);
  std::vector<PendingTrial> blocked;
  Round round = plan(worker, deadline, blocked);
  std::erase_if(round.trials, [](const PendingTrial& pending) { return !pending.program->needs_warm_up(); });
  round.rounds_ahead = 1;
  if (!round.trials.empty()) method_for(kind_)->take(round);
}

std::string BenchmarkRunner::take_round(GpuWorker& worker, Clock::time_point deadline) {
  install(worker);
  std::vector<PendingTrial> blocked;
  Round round = plan(worker, deadline, blocked);
  if (!round.trials.empty()) method_->take(round);

  std::vector<GpuState> states;
  for (PendingTrial& pending : round.trials) {
    states.push_back(pending.trial.gpu);
    const std::string wrong = pending.program->wrong_library(pending.trial.libraries);
    if (!wrong.empty()) pending.trial.results = {without_time(kProcessCase, Status::failed, wrong)};
  }
  std::string spoiled = spoiled_by(states, worker.idle);
  if (spoiled.empty() && round.machine != worker.machine) {
    worker.machine = round.machine;
    worker.machine_written = false;
  }
  if (worker.confirm) worker.confirm(std::ranges::any_of(round.trials, has_failure));
  for (std::vector<PendingTrial>* trials : {&round.trials, &blocked}) {
    for (PendingTrial& pending : *trials) {
      pending.trial.spoiled = spoiled;
      record(pending, worker);
    }
  }
  ++round_number_;
  if (!spoiled.empty()) method_->release_gpu();  // so that only other users' processes are on it
  next_ = plan_round(run_, benchmark_, runnable_, trials_);
  return spoiled;
}

void BenchmarkRunner::record(PendingTrial& pending, GpuWorker& worker) {
  const InstalledProgram& program = *pending.program;
  Trial& trial = own_trials_.emplace_back(std::move(pending.trial));
  trial.benchmark = benchmark().name;
  trial.variant = program.build.variant;
  trial.round = round_number_;
  trial.machine = worker.machine.id;
  append(trial.libraries, program.linked_libraries());
  trial.libraries = program.recorded_names(trial.libraries);
  for (CaseResult& result : trial.results) {
    result.message = program.without_secrets(result.message);
    const bool is_chosen_by_program =
        !program.build.lists_cases() && !result.secondary && result.name != kProcessCase;
    result.filtered_out = is_chosen_by_program && !passes_filters(run_.plan, trial.benchmark, result.name);
  }
  drop_what_is_known(trial, trials_);
  trials_.push_back(&trial);

  static std::mutex writing;  // the workers of one process share a file
  const std::lock_guard lock(writing);
  if (!std::exchange(worker.machine_written, true)) append_machine(worker.file, worker.machine);
  append_trial(worker.file, trial);
}

}  // namespace cubench
