#include "compare/steps.hpp"

#include <cmath>
#include <set>

namespace cubench {
namespace {

// Where each level begins, and the end of the last.
using Bounds = std::set<size_t>;

// The logarithms of the times, with running sums that give any stretch's scatter at once.
class Series {
 public:
  explicit Series(const std::vector<Timing>& runs) {
    for (const Timing& run : runs) {
      const double value = std::log(run.time / runs[0].time);
      sums_.push_back(sums_.back() + value);
      squares_.push_back(squares_.back() + (value * value));
    }
  }

  [[nodiscard]] double mean(size_t from, size_t to) const {
    return (sums_[to] - sums_[from]) / static_cast<double>(to - from);
  }

  // The squared distances of the times from their levels.
  [[nodiscard]] double misfit(const Bounds& bounds) const {
    double total = squares_.back();
    size_t from = 0;
    for (const size_t to : bounds) {
      if (to > from) total -= std::pow(mean(from, to), 2) * static_cast<double>(to - from);
      from = to;
    }
    return std::max(total, 0.0);
  }

  // With the one more bound that fits best.
  [[nodiscard]] Bounds split(const Bounds& bounds) const {
    Bounds best = bounds;
    for (size_t at = 1; at + 1 < sums_.size(); ++at) {
      Bounds tried = bounds;
      if (tried.insert(at).second && (best == bounds || misfit(tried) < misfit(best))) best = tried;
    }
    return best;
  }

 private:
  Sample sums_{0};
  Sample squares_{0};
};

// Nothing unless every change is decided.
std::optional<std::vector<LevelChange>> judge_levels(const std::vector<Timing>& runs, const Series& series,
                                                     const Bounds& bounds, const UnpairedTest& test) {
  const std::vector<size_t> ends(bounds.begin(), bounds.end());
  const auto freedom = static_cast<double>(runs.size() + 1 - ends.size());
  const double deviation = std::sqrt(series.misfit(bounds) / freedom);
  const auto level = [&](size_t from, size_t to) {
    Timing timing = runs[from];
    timing.time = runs[0].time * std::exp(series.mean(from, to));
    timing.error = deviation / std::sqrt(static_cast<double>(to - from));
    timing.freedom = freedom;
    timing.errors_are_pooled = true;
    timing.one_process = false;
    return timing;
  };
  std::vector<LevelChange> changes;
  for (size_t i = 1; i + 1 < ends.size(); ++i) {
    const Timing before = level(ends[i - 1], ends[i]);
    const Timing after = level(ends[i], ends[i + 1]);
    Row& row = changes.emplace_back(LevelChange{ends[i], before.time, {}}).judged;
    row.value = after.time;
    test.judge(row, after, before);
    if (row.verdict != Verdict::faster && row.verdict != Verdict::slower) return std::nullopt;
  }
  return changes;
}

}  // namespace

std::vector<LevelChange> level_changes(const std::vector<Timing>& runs, const UnpairedTest& test) {
  constexpr size_t kMostChanges = 3;
  const Series series(runs);
  Bounds bounds{0, runs.size()};
  std::vector<LevelChange> found;
  // Each further level is picked to fit, so it needs further runs to vouch for the scatter.
  for (size_t changes = 1; changes <= kMostChanges && kLeastRunsForSteps + (2 * (changes - 1)) <= runs.size();
       ++changes) {
    bounds = series.split(bounds);
    found = judge_levels(runs, series, bounds, test).value_or(found);
  }
  return found;
}

}  // namespace cubench
