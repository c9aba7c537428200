#include "measure/budget.hpp"

#include <algorithm>
#include <cmath>

#include "base/process.hpp"

namespace cubench {
namespace {

// A round may take this much longer than was foreseen.
constexpr double kSlack = 1.25;

bool is_fresh(const Demand& demand) {
  return demand.is_open && demand.turns == 0;
}

// One that was cut off keeps its claim, or the last in line would spend all that the others had saved.
bool is_owed_a_share(const Demand& demand) {
  return is_fresh(demand) || (demand.is_open && demand.round_time == Seconds(0));
}

Seconds expected_round(const Demand& demand) {
  return std::max(demand.round_time, demand.cut_after * kSlack);
}

// Cutting off wastes what was done. So while more benchmarks have been cut off than have fitted their share,
// the share is no guide, and the next one is given twice as long as the last.
Allowance first_allowance(const std::vector<Demand>& demands, Seconds left, size_t workers) {
  const size_t sharers = (std::ranges::count_if(demands, is_owed_a_share) + workers - 1) / workers;
  const Seconds share = left / static_cast<double>(sharers);
  int overruns = 0;
  for (const Demand& demand : demands) {
    const bool has_round = demand.round_time > Seconds(0);
    if (demand.turns > 0)
      overruns += !has_round && demand.cut_after > Seconds(0) ? 1 : demand.round_time <= share ? -1 : 0;
  }
  const Seconds cutoff = share * kSlack * std::exp2(std::clamp(overruns, 0, 20));
  return {share, std::min(cutoff, std::max(share, left / 2)), 0};
}

std::optional<NextTurn> later_turn(const std::vector<Demand>& demands, Seconds left) {
  const auto urgency = [](const Demand& demand) {
    return std::pair(demand.round_time > Seconds(0), demand.turns);
  };
  std::vector<size_t> first;  // those that are as urgent as any
  for (size_t i = 0; i < demands.size(); ++i) {
    if (!demands[i].is_open || expected_round(demands[i]) >= left) continue;
    if (!first.empty() && urgency(demands[i]) < urgency(demands[first[0]])) first.clear();
    if (first.empty() || urgency(demands[i]) == urgency(demands[first[0]])) first.push_back(i);
  }
  const Seconds share = left / static_cast<double>(std::max<size_t>(first.size(), 1));
  std::erase_if(first, [&](size_t i) { return !demands[i].is_here; });
  if (first.empty()) return std::nullopt;

  // The quickest goes first, so that a slow one can have all that the others leave.
  const size_t chosen =
      *std::ranges::min_element(first, {}, [&](size_t i) { return expected_round(demands[i]); });
  const Seconds cutoff = std::min(left, 2 * std::max(share, expected_round(demands[chosen])));
  return NextTurn{chosen, {demands[chosen].round_time > Seconds(0) ? share : Seconds(0), cutoff, 1}};
}

}  // namespace

Allowance Allowance::usual(size_t benchmarks) {
  constexpr int kLeastRounds = 3;
  constexpr Seconds kOvertimeOfRun{15};
  constexpr Seconds kLeastOvertime{5};
  Allowance allowance(kUsualTime, kNoTimeout, kLeastRounds);
  allowance.overtime_ = std::max(kOvertimeOfRun / static_cast<double>(benchmarks), kLeastOvertime);
  return allowance;
}

bool Allowance::allows_round(Seconds elapsed, int taken, Seconds round_time, size_t looks) {
  if (overtime_ && taken > 0 && looks >= 2) share_ = std::min(share_, elapsed + *overtime_);
  if (overtime_ && taken >= kMostRounds) return false;
  return (taken < owed_ || elapsed + round_time <= share_) && elapsed + round_time < cutoff_;
}

std::optional<NextTurn> next_turn(const std::vector<Demand>& demands, std::optional<Seconds> left,
                                  size_t workers) {
  const auto fresh =
      std::ranges::find_if(demands, [](const Demand& demand) { return is_fresh(demand) && demand.is_here; });
  if (fresh != demands.end()) {
    return NextTurn{static_cast<size_t>(fresh - demands.begin()),
                    left ? first_allowance(demands, *left, workers) : Allowance::usual(demands.size())};
  }
  if (!left || std::ranges::any_of(demands, is_fresh)) return std::nullopt;
  return later_turn(demands, *left);
}

}  // namespace cubench
