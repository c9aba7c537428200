#include "measure/stopping.hpp"

#include <set>

#include "analyze/comparison.hpp"
#include "analyze/gates.hpp"
#include "analyze/rows.hpp"
#include "measure/budget.hpp"

namespace cubench {
namespace {

// For a time that has nothing to be compared with.
constexpr int kRoundsAlone = 5;
// With no --budget, a case leaves after so many rounds if kMostRounds would not decide it.
constexpr int kRoundsBeforeGivingUp = 24;

bool stays_uneven(const Row& row) {
  const auto* uneven = row.reason<UnevenRounds>();
  return uneven != nullptr && uneven->is_systematic;
}

bool is_hopeless(const Row& row, const Settings& settings) {
  if (stays_uneven(row) || (row.low && row.has(Remark::too_few_digits))) return true;
  if (row.has(Remark::needs_more_processes)) return false;
  const auto* needed = row.reason<MoreRounds>();
  return !settings.budget && row.rounds >= kRoundsBeforeGivingUp &&
         (needed == nullptr || needed->total > size_t{kMostRounds});
}

// With --method replay, nothing takes the place of a replay that did not count.
bool is_barred(const Row& row, const Settings& settings) {
  return settings.method == MethodChoice::replay && row.reason<Obstacle>() != nullptr;
}

// Once a program's kernels have been replayed, its run is not repeated for a time that is compared with none.
bool awaits_verdict(const Row& row, const Settings& settings, bool was_held) {
  if (row.metric != "time" || row.secondary) return false;
  if (row.has(Remark::partial) || row.has(Remark::every_round_spoiled)) return true;
  if (is_barred(row, settings) || (row.has(Remark::minor_kernel) && Filters(settings.filters).wanted.empty()))
    return false;
  return (row.verdict == Verdict::undecided && !is_hopeless(row, settings)) ||
         (row.value && row.rounds < kRoundsAlone && !was_held);
}

bool awaits_rule(const Rule& rule, const Row& row, const Row* baseline) {
  if (rule.metric != row.metric || !row.ratio || judge(rule, row, baseline) != GateOutcome::unchecked ||
      stays_uneven(row))
    return false;
  const GateOutcome in_the_end = judge(rule, without_noise(row), baseline);
  if (covers(rule, row)) return !row.low || in_the_end != GateOutcome::unchecked;
  // A total matters only if it trips the rule, so it is followed only while it seems to.
  return is_watched_total(rule, row) && in_the_end == GateOutcome::tripped &&
         row.rounds < kRoundsBeforeGivingUp;
}

std::set<std::string> undecided_cases(const Settings& settings, const Rows& rows, bool was_held) {
  const std::vector<Rule> rules = parse_rules(settings.rules());
  std::map<std::pair<std::string, Metric>, const Row*> baselines;
  for (const Row& row : rows) {
    if (row.verdict == Verdict::baseline) baselines[{row.item, row.metric}] = &row;
  }
  std::set<std::string> open;
  for (const Row& row : rows) {
    const auto awaits = [&](const Rule& rule) {
      return !is_barred(row, settings) && awaits_rule(rule, row, baselines[{row.item, row.metric}]);
    };
    if (awaits_verdict(row, settings, was_held) || std::ranges::any_of(rules, awaits)) open.insert(row.item);
  }
  return open;
}

// Whether a program that lists no cases has yet to show which it has.
bool has_unknown_cases(const Run& run, size_t benchmark, const Trials& trials) {
  std::set<std::string> started;
  for (const Trial* trial : trials) {
    if (trial->spoiled.empty()) started.insert(trial->variant);
  }
  for (size_t variant = 0; variant < run.plan.variants.size(); ++variant) {
    const Build& build = run.build(benchmark, variant);
    if (build.has_program() && !build.lists_cases() && !started.contains(build.variant)) return true;
  }
  return false;
}

void count_looks(const SequentialTest& test, size_t rounds, bool is_compared, NextRound& next) {
  size_t look = 0;
  while (test.look(look) <= rounds) ++look;
  next.looks = std::max(next.looks, look);
  const size_t goal = is_compared ? test.look(look) : std::max<size_t>(kRoundsAlone, rounds);
  next.rounds_left = std::max(next.rounds_left, goal - rounds);
}

}  // namespace

NextRound plan_round(const Run& run, size_t benchmark, size_t runnable, const Trials& trials) {
  const size_t variants = run.plan.variants.size();
  const std::vector<CaseRounds> cases = collect_rounds(run, benchmark, trials);
  Rows rows;
  add_runtime_rows(run, benchmark, runnable, trials, {}, rows);
  const bool has_unchanged =
      std::ranges::any_of(rows, [](const Row& row) { return row.has(Remark::unchanged_kernel); });
  std::set<std::string> open =
      undecided_cases(run.plan.settings, rows, has_unchanged || std::ranges::any_of(trials, &Trial::held));
  for (const CaseRounds& rounds : cases) {
    for (size_t variant = 0; variant < variants; ++variant) {
      const Series& series = rounds.variants[variant];
      if (run.build(benchmark, variant).lists_cases() && !series.seen && series.status == Status::ok)
        open.insert(rounds.name);
    }
    if (!rounds.is_selected) open.erase(rounds.name);
  }

  const bool explores = has_unknown_cases(run, benchmark, trials);
  const SequentialTest test = runtime_test(run.plan, runnable, count_tests(cases));
  NextRound next{.cases = std::vector<std::optional<Strings>>(variants), .open_cases = open.size()};
  for (size_t variant = 0; variant < variants; ++variant) {
    const Build& build = run.build(benchmark, variant);
    if (!build.has_program()) continue;
    Strings names;
    bool passes_any = cases.empty();
    for (const CaseRounds& rounds : cases) {
      const Series& series = rounds.variants[variant];
      passes_any = passes_any || series.status == Status::ok;
      if (!open.contains(rounds.name) || series.status != Status::ok) continue;
      names.push_back(rounds.name);
      count_looks(test, series.times.size(), variants > 1, next);
    }
    if (explores && passes_any && !build.lists_cases()) {
      next.cases[variant].emplace();
    } else if (!names.empty()) {
      next.cases[variant] = std::move(names);
    }
  }
  return next;
}

}  // namespace cubench
