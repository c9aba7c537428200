#include "measure/slices.hpp"

#include <cmath>
#include <set>

#include <ranges>
#include "base/format.hpp"
#include "measure/protocol.hpp"
#include "stats/describe.hpp"

namespace cubench {
namespace {

// From this round on, a case gets twice as many launches.
constexpr size_t kStubbornAfter = 12;

// Some cases hold one of two speeds for a whole slice, however long it is. Only more slices average that out,
// and only the first rounds, which have one each, show how many it takes.
int repeats_for(const CaseRounds& rounds, double threshold, bool stubborn) {
  constexpr size_t kRoundsToLearn = 6;
  constexpr double kWantedScatter = 0.6;  // of a round's ratio, in thresholds
  constexpr double kMostRepeats = 8;
  double variance = 0;
  for (const Series& series : rounds.variants) {
    if (series.status != Status::ok || series.times.size() < kRoundsToLearn) continue;
    Sample logs;
    for (const auto& [round, time] : series.times | std::views::take(kRoundsToLearn))
      logs.push_back(std::log(time));
    double squares = 0;
    for (const double value : logs) squares += std::pow(value - mean(logs), 2);
    variance = std::max(variance, 2 * squares / (kRoundsToLearn - 1));
  }
  const double wanted = std::max(std::round(variance / std::pow(kWantedScatter * threshold, 2)), 1.0);
  return static_cast<int>(std::min(wanted * (stubborn ? 2 : 1), kMostRepeats));
}

Slice slice_for(const CaseRounds& rounds, double threshold, bool shares_process) {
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
  if (time.count() <= 0) return slice;
  const bool stubborn = taken >= kStubbornAfter;
  slice.launches = shares_process ? launches_for(time, noise, threshold, kLongestSharedSlice, false)
                                  : launches_for(time, noise, threshold, kLongestSlice, stubborn);
  if (shares_process && time < kLongestSharedSlice) slice.repeats = repeats_for(rounds, threshold, stubborn);
  return slice;
}

}  // namespace

std::int64_t launches_for(Seconds time, double noise, double threshold, Seconds longest, bool stubborn) {
  constexpr Seconds kFlush{40e-6};
  constexpr Seconds kShortestSlice{1e-3};  // averages out the timer's tick

  const double effort = stubborn ? 2 : 1;
  const double wanted =
      std::max({std::pow(noise / (threshold / 5), 2), kShortestSlice / (time + kFlush), 3.0});
  return static_cast<std::int64_t>(std::ceil(effort * std::min(wanted, longest / (time + kFlush))));
}

std::vector<Slice> slices_for(const Strings& cases, const Round& round, bool shares_process) {
  std::vector<Slice> slices;
  for (const CaseRounds& rounds : round.history) {
    if (has(cases, rounds.name)) slices.push_back(slice_for(rounds, round.threshold, shares_process));
  }
  return slices;
}

std::vector<Slice> missing_ceilings(const Round& round) {
  constexpr std::int64_t kLaunches = 3;
  std::set<std::string> names;
  for (const CaseRounds& rounds : round.history) {
    for (const Series& series : rounds.variants) {
      if (series.latest.link == "memory" || series.latest.link == "host") names.insert(series.latest.link);
      for (const char* type : {"f32", "f64"}) {
        if (series.latest.flops > 0 && contains(rounds.name, formatted("/{}/", type))) names.insert(type);
      }
    }
  }
  std::vector<Slice> slices;
  for (const std::string& name : names) {
    if (!round.machine.ceilings.contains(name))
      slices.push_back({std::string(kCeilingPrefix) + name, kLaunches, true});
  }
  return slices;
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
