// Sums up the GPU's activity. Its memory does not grow with the launches.
#pragma once

#include <algorithm>
#include <ostream>
#include <string>
#include <unordered_map>
#include <vector>

#include "../replay/values.hpp"
#include "tracer.h"

namespace cubench::tracer {

// The length of the union of intervals that arrive nearly in order.
class Coverage {
 public:
  void add(std::uint64_t start, std::uint64_t end) {
    constexpr size_t kWindow = size_t{1} << 17;
    open_.emplace_back(start, end);
    if (open_.size() == kWindow) fold(kWindow / 2);
  }

  // Between the first start and the last end, the time that nothing covers.
  std::uint64_t gaps() {
    fold(open_.size());
    return gaps_;
  }

 private:
  void fold(size_t count) {
    std::sort(open_.begin(), open_.end());
    for (size_t i = 0; i < count; ++i) {
      if (reached_ != 0 && open_[i].first > reached_) gaps_ += open_[i].first - reached_;
      reached_ = std::max(reached_, open_[i].second);
    }
    open_.erase(open_.begin(), open_.begin() + static_cast<std::ptrdiff_t>(count));
  }

  std::vector<std::pair<std::uint64_t, std::uint64_t>> open_;
  std::uint64_t reached_ = 0;
  std::uint64_t gaps_ = 0;
};

// Some of a kernel's launches, drawn in proportion to their time. This is priority sampling: a launch's
// priority is its time over a random fraction, and the highest are kept. Each stands for its own time or for
// the highest priority that was dropped, whichever is more.
class LaunchSample {
 public:
  void add(Count number, const CubenchActivity& activity) {
    constexpr size_t kKept = 512;
    const double fraction = static_cast<double>((mix_bits(number + 1) >> 11) + 1) * 0x1p-53;
    const Count time = activity.end - activity.start;
    const double priority = static_cast<double>(time) / fraction;
    if (priority <= dropped_) return;
    const auto is_higher = [](const Kept& a, const Kept& b) { return a.priority > b.priority; };
    kept_.push_back({priority, number, time, activity.threads});
    std::push_heap(kept_.begin(), kept_.end(), is_higher);
    if (kept_.size() <= kKept) return;
    std::pop_heap(kept_.begin(), kept_.end(), is_higher);
    dropped_ = kept_.back().priority;
    kept_.pop_back();
  }

  void write(std::ostream& out) const {
    for (const Kept& kept : kept_) {
      out << kept.number << ' ' << kept.time << ' ' << std::max(kept.time, static_cast<Count>(dropped_))
          << ' ' << kept.threads << ' ';
    }
  }

 private:
  struct Kept {
    double priority;
    Count number;
    Count time;
    Count threads;
  };

  std::vector<Kept> kept_;
  double dropped_ = 0;
};

class Totals {
 public:
  void add(const CubenchActivity& activity) {
    if (activity.start == 0 || activity.end < activity.start) {
      ++untimed_;
      return;
    }
    Total& total = activity.kernel != nullptr ? kernels_[activity.kernel] : copies_;
    if (activity.kernel != nullptr) total.sample.add(total.count, activity);
    total.nanoseconds += activity.end - activity.start;
    if (total.count++ == 0 && activity.kernel != nullptr) total.name = activity.kernel;
    coverage_.add(activity.start, activity.end);
  }

  // While the program is held for replay, the GPU does not count as idle.
  void add_pause(std::uint64_t start, std::uint64_t end) { coverage_.add(start, end); }

  void write(std::ostream& out, size_t dropped_records) {
    for (const auto& [address, total] : kernels_) {
      out << "kernel\t" << total.nanoseconds << '\t' << total.count << '\t' << total.name << "\nsample\t";
      total.sample.write(out);
      out << '\t' << total.name << '\n';
    }
    out << "copies\t" << copies_.nanoseconds << '\t' << copies_.count << "\nidle\t" << coverage_.gaps()
        << "\nuntimed\t" << untimed_ + dropped_records << '\n';
  }

 private:
  struct Total {
    Count nanoseconds = 0;
    Count count = 0;
    std::string name;
    LaunchSample sample;
  };

  std::unordered_map<const char*, Total> kernels_;  // CUPTI keeps one copy of each name
  Total copies_;
  Coverage coverage_;
  Count untimed_ = 0;
};

}  // namespace cubench::tracer
