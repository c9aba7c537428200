// Times the builds in rounds, each from the same memory.
#pragma once

#include "gross_change.hpp"
#include "lineup.hpp"

namespace cubench::replay {

// The mean of the middle half.
inline double midmean(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const auto quarter = static_cast<std::ptrdiff_t>((values.size() + 1) / 4);
  return std::accumulate(values.begin() + quarter, values.end() - quarter, 0.0) /
         static_cast<double>(values.size() - (2 * quarter));
}

// The standard deviation relative to the midmean, from the quartiles as for a normal distribution.
inline double relative_deviation(std::vector<double> values) {
  constexpr double kQuartileRange = 1.35;
  std::sort(values.begin(), values.end());
  const size_t quarter = values.size() / 4;
  return (values[values.size() - 1 - quarter] - values[quarter]) / kQuartileRange / midmean(values);
}

class RoundTimer {
 public:
  explicit RoundTimer(Lineup& lineup) : lineup_(lineup), task_(lineup.task) {}

  // The launch finds its data in the L2 or not, as it did in the variant's own run: whichever gives a time
  // nearer to that run's.
  void choose_cache_state(const Visit& visit) {
    constexpr size_t kEach = 3;
    lineup_.session.activity.times();
    for (size_t i = 0; i < 2 * kEach; ++i) lineup_.queue(lineup_.builds[1], i >= kEach);
    const std::vector<double> times = finished_times(2 * kEach);
    const double warm = midmean({times.begin(), times.begin() + kEach});
    const double cold = midmean({times.begin() + kEach, times.end()});
    is_cold_ = std::abs(cold - visit.expected.count()) < std::abs(warm - visit.expected.count());
  }

  // What one round may take, beyond one launch of each build. Most kernels are quiet and end their rounds
  // early, so a noisy one may have more than its own share.
  [[nodiscard]] Seconds slice(Clock::time_point visit_start) const {
    constexpr Seconds kLongest{0.02};
    const Seconds left = task_.allowance - task_.spent - (Clock::now() - visit_start);
    return std::min(
        kLongest, std::max(left / std::max(task_.rounds_left, 1), 3 * lineup_.session.spare_time_of_round()));
  }

  // Takes turns, forwards and backwards, until each build's time is known to a fifth of the threshold.
  std::vector<double> time_round(const Visit& visit, Seconds allowed) {
    constexpr Seconds kShort{200e-6};  // needs a launch to warm up
    constexpr size_t kFewestOfShort = 6;
    const Clock::time_point start = Clock::now();
    std::vector<size_t> order = lineup_.random_order();
    lineup_.session.activity.times();

    std::vector<std::vector<double>> times(lineup_.builds.size());
    double noise = 0;
    size_t warm_ups = visit.expected < kShort ? 1 : 0;
    for (size_t turns = warm_ups > 0 ? kFewestOfShort : 1;;) {
      const Clock::time_point batch_start = Clock::now();
      std::vector<size_t> queued;
      for (size_t turn = 0; turn < warm_ups + turns; ++turn) {
        for (const size_t i : order) lineup_.queue(lineup_.builds[queued.emplace_back(i)], is_cold_);
        std::reverse(order.begin(), order.end());
      }
      const std::vector<double> batch = finished_times(queued.size());
      for (size_t i = warm_ups * order.size(); i < batch.size(); ++i) times[queued[i]].push_back(batch[i]);

      const Seconds turn_time =
          (Clock::now() - batch_start) / static_cast<double>(std::exchange(warm_ups, 0) + turns);
      const double affordable = (allowed - (Clock::now() - start)) / turn_time;
      noise = 0;
      for (const std::vector<double>& some : times) noise = std::max(noise, relative_deviation(some));
      // A few launches may agree by chance, so earlier rounds have a say.
      const double usual_noise = task_.noises / std::max(task_.rounds_done, 1);
      const auto launches = static_cast<double>(times[0].size());
      const bool is_known =
          times[0].size() >= (visit.expected < kShort ? kFewestOfShort : 2) &&
          std::max(noise, usual_noise) / std::sqrt(launches) < lineup_.session.orders.threshold / 5;
      if (affordable < 1 || is_known) break;
      turns = static_cast<size_t>(std::min(affordable, launches));
    }
    task_.noises += noise;
    std::vector<double> means(times.size());
    std::transform(times.begin(), times.end(), means.begin(), midmean);
    return means;
  }

  void write_round(const Visit& visit, const std::vector<double>& times) {
    std::ostringstream text;
    text.imbue(std::locale::classic());
    for (size_t i = 0; i < lineup_.builds.size(); ++i)
      text << lineup_.builds[i].variant() << ' ' << times[i] << ' ';
    lineup_.session.journal.write("round", task_.id, visit.expected.count(), text.str());
    --task_.rounds_left;
    ++task_.rounds_done;
    bool all_gross = task_.may_end_early && times[0] > kLongLaunchSeconds;
    for (size_t i = 1; i < lineup_.builds.size() && times[0] > kLongLaunchSeconds; ++i) {
      lineup_.builds[i].side->ratios.push_back(times[i] / times[0]);
      all_gross = all_gross && is_gross_change(lineup_.builds[i].side->ratios);
    }
    task_.is_over = task_.is_over || all_gross;
  }

 private:
  // The times of what was queued since the last call, which must be `launches`.
  std::vector<double> finished_times(size_t launches) {
    lineup_.workspace.await(task_.patience * static_cast<double>(launches));
    std::vector<double> times = lineup_.session.activity.times();
    if (times.size() != launches) throw Refusal{Obstacle::device_launch};
    return times;
  }

  Lineup& lineup_;
  Task& task_;
  bool is_cold_ = false;
};

}  // namespace cubench::replay
