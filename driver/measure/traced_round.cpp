#include "measure/traced_round.hpp"

#include "analyze/replayed.hpp"
#include "analyze/rows.hpp"
#include "measure/budget.hpp"
#include "measure/round_findings.hpp"

namespace cubench {
namespace {

// In `auto`, what so many processes' replays leave open goes to process rounds.
constexpr size_t kMostReplayProcesses = 3;

class TracedRound {
 public:
  TracedRound(std::deque<ProgramRun>& runs, const Round& round, const Execute& execute)
      : runs_(runs), round_(round), execute_(execute) {
    for (ProgramRun& run : runs) {
      if (run.pending.program == round.baseline) {
        baseline_ = &run;
      } else {
        others_.push_back(&run);
      }
    }
    for (const CaseRounds& rounds : round.history) {
      for (const Series& series : rounds.variants) {
        has_whole_round_ = has_whole_round_ || (rounds.role == Role::process && !series.times.empty());
        replay_processes_ = std::max(replay_processes_, series.replayed.size());
      }
    }
  }

  void take() {
    const bool replays = wants_replay();
    // What was copied back is compared once.
    if (baseline_ == nullptr || others_.empty() || (!replays && has_whole_round_)) {
      for (ProgramRun& run : runs_) execute_(run, std::nullopt);
      return;
    }
    run_others(replays);
    const ReplayRequest request = request_for(replays);
    if (!traced_.empty()) plan_ = plan_replay(request);
    run_baseline(request);
    if (baseline_->is_rejected()) return;
    record_findings({.round = round_,
                     .baseline = *baseline_,
                     .others = others_,
                     .request = request,
                     .plan = plan_,
                     .journal = journal_,
                     .is_partial = is_partial(),
                     .compares_copies = !has_whole_round_,
                     .downloads_again = [&](ProgramRun& earlier) { return downloads_again(earlier); }});
    mark_trials();
  }

 private:
  [[nodiscard]] const Settings& settings() const { return round_.run.plan.settings; }

  // Whether an earlier round left the kernel open although its replay counted.
  [[nodiscard]] bool is_worth_repeating(const CaseRounds& rounds) const {
    const auto is_open = [&](const PendingTrial& pending) { return has(pending.cases, rounds.name); };
    return std::ranges::any_of(round_.trials, is_open) && rounds.is_replayed() &&
           std::ranges::all_of(rounds.variants,
                               [](const Series& series) { return series.obstacle == Obstacle::none; });
  }

  [[nodiscard]] bool wants_replay() const {
    if (settings().method == MethodChoice::process) return false;
    const bool was_tried = std::ranges::any_of(round_.history, [](const CaseRounds& rounds) {
      return std::ranges::any_of(rounds.variants, &Series::has_met_replay);
    });
    if (!has_whole_round_ || !was_tried)
      return !has_whole_round_ || settings().method == MethodChoice::replay;
    return (settings().method == MethodChoice::replay || replay_processes_ < kMostReplayProcesses) &&
           std::ranges::any_of(round_.history,
                               [&](const CaseRounds& rounds) { return is_worth_repeating(rounds); });
  }

  [[nodiscard]] bool is_wanted(const std::string& kernel) const {
    const auto known = std::ranges::find(round_.history, kernel, &CaseRounds::name);
    const bool is_new = !has_whole_round_ || known == round_.history.end() ||
                        !std::ranges::any_of(known->variants, &Series::has_met_replay);
    return is_new ? passes_filters(round_.run.plan, baseline_->benchmark().name, kernel)
                  : is_worth_repeating(*known);
  }

  // A first round that the budget would cut off is stopped in time to give what it has. The baseline, which
  // is held on its way, gets half as much again as each of the others.
  [[nodiscard]] std::optional<Clock::time_point> stop_time(size_t others_left) const {
    const Seconds left = round_.deadline - Clock::now() - kTimeToStop;
    if (has_whole_round_ || !settings().budget || settings().method == MethodChoice::process)
      return std::nullopt;
    const Seconds share = others_left == 0 ? left : left / (static_cast<double>(others_left) + 1.5);
    return Clock::now() + std::chrono::duration_cast<Clock::duration>(share);
  }

  void run_others(bool replays) {
    for (size_t i = 0; i < others_.size(); ++i) {
      others_[i]->orders = "record\n";
      execute_(*others_[i], replays ? stop_time(others_.size() - i) : std::nullopt);
    }
    std::erase_if(others_,
                  [](const ProgramRun* run) { return run->is_rejected() || run->trace.kernels.empty(); });
    for (const ProgramRun* run : others_) {
      const Build& build = run->pending.program->build;
      traced_.push_back({*std::ranges::find(round_.run.plan.variants, build.variant, &Variant::name), build,
                         run->trace, run->finished.wall});
    }
  }

  [[nodiscard]] ReplayRequest request_for(bool replays) const {
    constexpr size_t kTotals = 4;  // the cases in brackets
    size_t cases = round_.history.size();
    for (const ProgramRun* run : others_)
      cases = std::max({cases, run->pending.trial.results.size(), run->trace.kernels.size() + kTotals});
    const Seconds left = settings().budget ? Seconds(round_.deadline - Clock::now()) : kUsualTime;
    return {.run = round_.run,
            .baseline = baseline_->pending.program->build,
            .variants = traced_,
            .is_wanted = [this, replays](const std::string& kernel) { return replays && is_wanted(kernel); },
            .test = runtime_test(round_.run.plan, round_.runnable, cases * kTestsOfReplayedCase),
            .seed = round_.seed,
            .most_time = left / 2,
            .effort = static_cast<double>(1 + replay_processes_)};
  }

  // Replay that ends the process, or that the program does not survive, is not the baseline's failure. The
  // program runs again without the kernel or the variant that is to blame, and at last without any replay.
  void run_baseline(const ReplayRequest& request) {
    constexpr int kMostAborts = 3;
    const Trial before = baseline_->pending.trial;
    for (int aborts = 0;; ++aborts) {
      const std::string orders = traced_.empty() ? "" : replay_orders(plan_, request);
      baseline_->orders = "record\n" + orders;
      execute_(*baseline_, orders.empty() && !is_partial() ? std::nullopt : stop_time(0));
      journal_ = read_journal(baseline_->trace_folder());
      was_held_ = journal_.pause.count() > 0;
      if (!journal_.abort && !(was_held_ && baseline_->is_rejected())) break;
      if (journal_.abort && aborts < kMostAborts) {
        leave_out(*journal_.abort);
      } else {
        for (size_t id = 0; id < plan_.kernels.size(); ++id) leave_out({id, kNoVariant, Obstacle::disturbed});
      }
      const Seconds spent = baseline_->pending.trial.wall;
      baseline_->pending.trial = before;
      baseline_->pending.trial.wall = spent;
    }
    CaseResult* process = result_named(baseline_->pending.trial, kProcessCase);
    if (process != nullptr && baseline_->benchmark().time.empty() && process->time > journal_.pause)
      process->time -= journal_.pause;
  }

  void leave_out(const Abort& abort) {
    if (abort.obstacle == Obstacle::none) {
      plan_.kernels.at(abort.kernel).may_poison = false;
      return;
    }
    for (auto& [position, side] : plan_.kernels.at(abort.kernel).sides) {
      const bool is_to_blame = static_cast<int>(position) == abort.variant;
      if (side.obstacle != Obstacle::none || (!is_to_blame && abort.variant != kNoVariant)) continue;
      side.obstacle = abort.obstacle;
      side.broke_replay = is_to_blame && abort.obstacle != Obstacle::too_large;
    }
  }

  [[nodiscard]] bool is_partial() const {
    return baseline_->trace.is_partial ||
           std::ranges::any_of(others_, [](const ProgramRun* run) { return run->trace.is_partial; });
  }

  Downloads downloads_again(ProgramRun& earlier) {
    PendingTrial pending{earlier.pending.program, {}};
    ProgramRun again(pending, Tracing::full);
    again.orders = "record\n";
    execute_(again, std::nullopt);
    earlier.pending.trial.wall += again.finished.wall;
    return again.trace.downloads;
  }

  void mark_trials() const {
    const auto agrees = [](const ProgramRun* run) { return run->pending.trial.agrees; };
    baseline_->pending.trial.agrees = std::ranges::any_of(others_, agrees);
    for (ProgramRun& run : runs_) {
      Trial& trial = run.pending.trial;
      trial.held = was_held_;
      trial.partial = is_partial();
      // The programs were stopped at different places, so only what both had launched can be compared.
      const auto is_not_shared = [&](const CaseResult& result) {
        const auto launched_it = [&](const ProgramRun* other) {
          return other->trace.kernels.contains(result.name);
        };
        return result.status == Status::ok &&
               !(launched_it(baseline_) && std::ranges::all_of(others_, launched_it));
      };
      if (trial.partial) std::erase_if(trial.results, is_not_shared);
      // Holding a program empties its queue of launches, so its gaps are not its own.
      if (trial.held)
        std::erase_if(trial.results, [](const CaseResult& result) { return result.name == kIdleCase; });
    }
  }

  std::deque<ProgramRun>& runs_;
  const Round& round_;
  const Execute& execute_;
  ProgramRun* baseline_ = nullptr;
  std::vector<ProgramRun*> others_;    // once they have run, those that ended well and launched kernels
  std::vector<TracedVariant> traced_;  // likewise
  bool has_whole_round_ = false;
  size_t replay_processes_ = 0;

  ReplayPlan plan_;
  Journal journal_;
  bool was_held_ = false;
};

}  // namespace

void take_traced_round(std::deque<ProgramRun>& runs, const Round& round, const Execute& execute) {
  TracedRound(runs, round, execute).take();
}

}  // namespace cubench
