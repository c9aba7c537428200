#include "analyze/replayed.hpp"

#include <set>

#include <cmath>
#include <replay/gross_change.hpp>
#include "analyze/comparison.hpp"

namespace cubench {
namespace {

// How far a ratio of different code typically moves with the place of a process's memory.
constexpr double kBetweenProcesses = 0.001;

// Around a gross change, which has too few rounds for the test.
constexpr double kMarginOfFewRounds = 0.03;

constexpr auto kOutputVerdicts =
    std::to_array<std::pair<Agreement, Verdict>>({{Agreement::identical, Verdict::identical},
                                                  {Agreement::close, Verdict::close},
                                                  {Agreement::unstable, Verdict::unstable},
                                                  {Agreement::wrong, Verdict::wrong}});

void widen(Row& row, double low, double high) {
  row.low = std::min(*row.low, low);
  row.high = std::max(*row.high, high);
}

// How far the ratio of two whole runs may lie from the truth: by the threshold, by the timer's offset, and by
// a cold first launch.
double noise_of_whole_runs(const Row& row, double threshold) {
  constexpr double kOffset = 0.2e-6;
  constexpr double kColdStart = 10e-6;
  return threshold +
         ((kOffset + (kColdStart / static_cast<double>(std::max<std::int64_t>(row.launches, 1)))) /
          *row.value);
}

double time_in_run(const Row& row) {
  return row.value.value_or(0) * static_cast<double>(row.launches);
}

// The kernels that have no interval must hold so little of the time that their estimates will do.
void sum_kernels(std::span<const Row> rows, const std::map<std::string, double>& weights, Row& sum,
                 double threshold) {
  double all = 0;
  double bounded = 0;
  double ratio = 0;
  Interval interval{0, 0};
  bool any_replayed = false;
  for (const Row& row : rows) {
    if (row.metric != "time" || row.role != Role::kernel || row.variant != sum.variant) continue;
    if (!row.ratio || !weights.contains(row.item)) return;
    const double weight = weights.at(row.item);
    all += weight;
    bounded += row.low ? weight : 0;
    ratio += weight * *row.ratio;
    interval.low += weight * row.low.value_or(*row.ratio);
    interval.high += weight * row.high.value_or(*row.ratio);
    any_replayed = any_replayed || row.is_replayed || row.has(Remark::unchanged_kernel);
  }
  if (!any_replayed || bounded < (1 - kMinorShare) * all) return;
  sum.ratio = ratio / all;
  sum.low = interval.low / all;
  sum.high = interval.high / all;
  sum.verdict = verdict_of(Interval{*sum.low, *sum.high}, threshold);
  sum.is_replayed = true;
  if (sum.verdict != Verdict::undecided) sum.reasons.clear();
}

}  // namespace

std::optional<Row> compare_replayed(Row row, const Series& series, const Series& baseline,
                                    const SequentialTest& test, double threshold) {
  // Launches are drawn by the variant's time, so each round stands for the same amount of that.
  PairedTimes paired;
  Sample by_process;
  Sample long_ratios;
  for (const auto& [round, times] : series.replayed) {
    const auto base = baseline.replayed.find(round);
    Sample ratios;
    for (size_t i = 0; base != baseline.replayed.end() && i < std::min(times.size(), base->second.size());
         ++i) {
      if (times[i] <= 0 || base->second[i] <= 0) continue;
      ratios.push_back(times[i] / base->second[i]);
      if (base->second[i] > kLongLaunchSeconds) long_ratios.push_back(ratios.back());
      paired.times.push_back(1);
      paired.baseline.push_back(1 / ratios.back());
    }
    if (!ratios.empty()) by_process.push_back(median(ratios));
  }
  if (by_process.empty()) return std::nullopt;

  const std::optional<double> whole = row.ratio;
  const bool is_partial = row.has(Remark::partial);
  row.low = row.high = std::nullopt;
  row.reasons.clear();
  row.is_replayed = true;
  row.rounds = static_cast<int>(paired.times.size());
  compare_times(row, paired, test, threshold);
  row.reasons.clear();
  const bool same_code = series.same_code && baseline.same_code;
  if (!row.low && whole && !same_code && is_gross_change(long_ratios)) {
    row.low = std::min(std::ranges::min(long_ratios), *whole) / (1 + kMarginOfFewRounds);
    row.high = std::max(std::ranges::max(long_ratios), *whole) * (1 + kMarginOfFewRounds);
  }
  if (row.low) {
    if (!same_code) widen(row, *row.low * (1 - kBetweenProcesses), *row.high * (1 + kBetweenProcesses));
    widen(row, std::ranges::min(by_process), std::ranges::max(by_process));
  }
  if (whole && !is_partial && !same_code) {
    // A stray round spoils the mean, unlike launches the median, and one process's luck the whole runs.
    row.ratio = median({*row.ratio, 1 / mean(paired.baseline), *whole});
    // Runs that replay did not disturb are what it stands in for, so it must agree with them outright.
    const auto was_held = [&](const auto& time) { return series.replayed.contains(time.first); };
    const double noise =
        std::ranges::any_of(series.times, was_held) ? 1 + noise_of_whole_runs(row, threshold) : 1;
    if (row.low && (*whole > *row.high * noise || *whole < *row.low / noise)) {
      widen(row, *whole, *whole);
      row.reasons.emplace_back(WholeRuns{*whole});
    }
  }
  if (row.low) widen(row, *row.ratio, *row.ratio);
  row.verdict = row.low ? verdict_of(Interval{*row.low, *row.high}, threshold) : Verdict::undecided;
  if (row.verdict == Verdict::undecided) row.reasons.emplace_back(Remark::needs_more_processes);
  if (is_partial) row.reasons.emplace_back(Remark::partial);
  return row;
}

bool settle_unchanged(Row& row, double threshold) {
  constexpr double kBetweenRuns = 0.03;
  const bool has_changed = row.verdict == Verdict::faster || row.verdict == Verdict::slower;
  if (has_changed || std::abs(*row.ratio - 1) > kBetweenRuns + noise_of_whole_runs(row, threshold))
    return false;
  if (row.low) return false;  // it has been timed since, for its own sake
  row.ratio = row.low = row.high = 1;
  row.verdict = Verdict::same;
  row.reasons = {Remark::unchanged_kernel};
  return true;
}

void complete_replayed_rows(std::span<Row> rows, double threshold) {
  std::map<std::string, double> weights;  // the baseline's
  std::map<std::string, double> longest;  // of any variant
  for (const Row& row : rows) {
    if (row.metric != "time" || row.role != Role::kernel) continue;
    if (row.verdict == Verdict::baseline) weights[row.item] = time_in_run(row);
    longest[row.item] = std::max(longest[row.item], time_in_run(row));
  }
  std::multimap<double, std::string> shortest_first;
  double total = 0;
  for (const auto& [kernel, time] : longest) {
    shortest_first.emplace(time, kernel);
    total += time;
  }
  std::set<std::string> minor;
  double held = 0;
  for (const auto& [time, kernel] : shortest_first) {
    held += time;
    if (held <= kMinorShare * total) minor.insert(kernel);
  }

  for (Row& row : rows) {
    if (row.metric != "time" || row.verdict != Verdict::undecided) continue;
    // Where the variants launch other kernels, or more often, the sum is a case of its own.
    if (row.role == Role::all_kernels && row.secondary) sum_kernels(rows, weights, row, threshold);
    if (row.role != Role::kernel || !minor.contains(row.item)) continue;
    std::erase_if(row.reasons, [](const Reason& reason) {
      return std::holds_alternative<MoreRounds>(reason) || reason == Reason(Remark::needs_more_processes);
    });
    row.reasons.emplace_back(Remark::minor_kernel);
  }
}

Row output_row(Row row, const Series& series, const std::optional<OutputCheck>& copied_back) {
  const std::optional<OutputCheck>& check = series.output ? series.output : copied_back;
  row.is_replayed = check && check->launches > 0;
  row.verdict =
      check ? std::ranges::find(kOutputVerdicts, check->agreement, &std::pair<Agreement, Verdict>::first)
                  ->second
            : Verdict::none;
  row.reasons = {check ? Reason(*check) : Remark::output_not_compared};
  if (!series.output && series.obstacle != Obstacle::none) row.reasons.emplace_back(series.obstacle);
  return row;
}

std::optional<int> output_distance(Verdict verdict) {
  const auto found = std::ranges::find(kOutputVerdicts, verdict, &std::pair<Agreement, Verdict>::second);
  return found != kOutputVerdicts.end() ? std::optional(static_cast<int>(found - kOutputVerdicts.begin()))
                                        : std::nullopt;
}

}  // namespace cubench
