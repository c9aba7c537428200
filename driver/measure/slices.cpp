#include "measure/slices.hpp"

#include <cmath>
#include <set>

#include "analyze/comparison.hpp"
#include "analyze/gates.hpp"
#include "analyze/rows.hpp"
#include "base/format.hpp"

namespace cubench {
namespace {

// For a time that has nothing to be compared with.
constexpr int kRoundsAlone = 5;
constexpr int kStubbornAfter = 12;

// With no --budget, a case leaves once it is plain that the rounds allowed will not decide it.
bool is_hopeless(const Row& row, const Settings& settings) {
  return !settings.budget && row.rounds >= 2 * kStubbornAfter &&
         row.rounds_needed.value_or(SIZE_MAX) > size_t{kMostRounds};
}

std::set<std::string> open_cases(const Run& run, const Rows& rows) {
  const std::vector<Rule> rules = parse_rules(run.plan.settings.fail_on);
  std::map<std::pair<std::string, std::string>, const Row*> baselines;
  for (const Row& row : rows) {
    if (row.verdict == Verdict::baseline) baselines[{row.item, row.metric}] = &row;
  }
  std::set<std::string> open;
  for (const Row& row : rows) {
    const bool only_spoiled = row.verdict == Verdict::skipped && row.note == kNoUnspoiledRound;
    const bool wants_more = (row.verdict == Verdict::undecided && !is_hopeless(row, run.plan.settings)) ||
                            only_spoiled || (row.value && row.rounds < kRoundsAlone);
    if (row.metric == "time" && !row.secondary && wants_more) open.insert(row.item);
    for (const Rule& rule : rules) {
      const bool chosen =
          rule.pattern.empty() ? !row.secondary : selects(rule.pattern, row.benchmark, row.item);
      if (rule.metric == row.metric && chosen && row.ratio &&
          judge(rule, row, baselines[{row.item, row.metric}]) == GateOutcome::unchecked) {
        open.insert(row.item);
      }
    }
  }
  return open;
}

Slice slice_for(const CaseRounds& rounds, double threshold) {
  Slice slice{rounds.name, 0, true};
  double noise = 0;
  Seconds time{};
  size_t taken = 0;
  for (const Series& series : rounds.variants) {
    if (series.status != Status::ok) continue;
    slice.one_stream = slice.one_stream && series.latest.streams == 1;
    if (series.noises.empty()) continue;
    noise = std::max(noise, mean(series.noises));
    time = std::max(time, series.latest.time);
    taken = std::max(taken, series.times.size());
  }
  if (time.count() > 0) slice.launches = launches_for(time, noise, threshold, taken >= kStubbornAfter);
  return slice;
}

}  // namespace

// A process costs a tenth of a second to start, so a noisy case may take a part of that.
std::int64_t launches_for(Seconds time, double noise, double threshold, bool stubborn) {
  constexpr Seconds kFlush{40e-6};
  constexpr Seconds kShortestSlice{1e-3};  // averages out the timer's tick
  constexpr Seconds kLongestSlice{0.025};
  const double effort = stubborn ? 2 : 1;
  const double wanted =
      std::max({std::pow(noise / (threshold / 5), 2), kShortestSlice / (time + kFlush), 3.0});
  return static_cast<std::int64_t>(std::ceil(effort * std::min(wanted, kLongestSlice / (time + kFlush))));
}

Agenda plan_round(const Run& run, size_t benchmark, size_t runnable, const Trials& trials) {
  const size_t variants = run.plan.variants.size();
  const std::vector<CaseRounds> cases = collect_rounds(run, benchmark, trials);
  Rows rows;
  add_runtime_rows(run, benchmark, runnable, trials, {}, rows);
  std::set<std::string> open = open_cases(run, rows);
  const Strings selected = selected_cases(run, benchmark);

  std::set<std::string> started;
  for (const Trial* trial : trials) started.insert(trial->variant);
  const auto is_new = [&](size_t variant, const Series& series) {
    const Build& build = run.build(benchmark, variant);
    return build.kind == ProgramKind::harness
               ? !series.seen && series.status == Status::ok
               : build.kind != ProgramKind::none && !started.contains(build.variant);
  };
  bool any_new = false;
  for (size_t variant = 0; variant < variants; ++variant) {
    const bool is_harness = run.build(benchmark, variant).kind == ProgramKind::harness;
    any_new = any_new || (!is_harness && is_new(variant, {}));
    for (const CaseRounds& rounds : cases) {
      if (is_harness && is_new(variant, rounds.variants[variant])) open.insert(rounds.name);
      if (is_harness && !has(selected, rounds.name)) open.erase(rounds.name);
    }
  }

  const SequentialTest test = shared_test(kRuntimeRisk, runnable * cases.size() * (variants - 1));
  Agenda agenda{std::vector<std::optional<std::vector<Slice>>>(variants), open.size(), 0};
  for (size_t variant = 0; variant < variants; ++variant) {
    const ProgramKind kind = run.build(benchmark, variant).kind;
    std::vector<Slice> slices;
    bool passes = cases.empty();
    for (const CaseRounds& rounds : cases) {
      const Series& series = rounds.variants[variant];
      passes = passes || series.status == Status::ok;
      if (!open.contains(rounds.name) || series.status != Status::ok) continue;
      slices.push_back(slice_for(rounds, run.plan.settings.threshold));
      size_t look = 0;
      while (test.look(look) <= series.times.size()) ++look;
      agenda.looks = std::max(agenda.looks, look);
      const size_t next =
          variants > 1 ? test.look(look) : std::max<size_t>(kRoundsAlone, series.times.size());
      agenda.rounds_left = std::max(agenda.rounds_left, next - series.times.size());
    }
    if (kind == ProgramKind::none) continue;
    if (kind != ProgramKind::harness && any_new && passes) {
      agenda.slices[variant].emplace();
    } else if (!slices.empty()) {
      agenda.slices[variant] = std::move(slices);
    }
  }
  return agenda;
}

std::string beyond_limit(const CaseResult& result, const Gpu& gpu, int gpus) {
  constexpr double kTimerSlack = 1.02;
  constexpr double kFastestLink = 2e12;  // above NVLink 5, both ways together
  const double seconds = result.time.count() * kTimerSlack * std::max(gpus, 1);
  if (result.status != Status::ok || result.timer == "host") return "";
  // What is written can stay in L2 until after the clock stops.
  const bool in_memory = result.link == "memory";
  const double limit = in_memory ? gpu.peak_bandwidth : std::max(kFastestLink, gpu.peak_bandwidth);
  if (limit > 0 && (result.bytes - gpu.l2_bytes) / seconds > limit) {
    return formatted(
        "{:.0f} GB/s is beyond this card's limit of {:.0f}: the work is not done, or its bytes are "
        "overstated",
        result.bytes / result.time.count() / 1e9, limit / 1e9);
  }
  if (gpu.peak_flops > 0 && result.flops / seconds > gpu.peak_flops) {
    return formatted(
        "{:.0f} TFLOP/s is beyond this card's limit: the work is not done, or its operations are overstated",
        result.flops / result.time.count() / 1e12);
  }
  return "";
}

}  // namespace cubench
