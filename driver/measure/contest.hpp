// One benchmark while it is measured: its variants' programs, and the trials so far.
#pragma once

#include <deque>
#include <memory>

#include "measure/harness_round.hpp"
#include "measure/slices.hpp"

namespace cubench {

// Where rounds are taken and written. One thread uses it.
struct Station {
  const Gpu* gpu = nullptr;  // null for host code
  std::string visible;       // for CUDA_VISIBLE_DEVICES; "" leaves it as it is
  Monitor monitor;
  Machine machine;
  Path file;
  unsigned residents = 0;  // idle processes on the GPU
  bool use_tracer = false;
  bool machine_written = false;
  std::function<void(bool)> confirm{};  // as in MeasureOptions
};

class Contest {
 public:
  Contest(const Run& run, size_t benchmark, size_t runnable, Trials earlier);

  [[nodiscard]] size_t index() const { return benchmark_; }
  [[nodiscard]] const Benchmark& benchmark() const { return run_.plan.benchmarks[benchmark_]; }
  [[nodiscard]] const Trials& trials() const { return trials_; }
  [[nodiscard]] const Agenda& agenda() const { return agenda_; }

  // Takes a round and writes its trials. Returns why it is spoiled; "" if it counts.
  std::string take_round(Station& station, Clock::time_point deadline);
  // Frees what taking rounds needed.
  void rest() {
    harness_.reset();
    sites_.clear();
  }

 private:
  void prepare(const Station& station);
  std::vector<Turn> make_turns(const Station& station, int round, std::vector<Turn>& blocked) const;
  void judge(std::vector<Turn>& turns, Station& station) const;
  void record(Turn& turn, int round, Station& station);

  const Run& run_;
  size_t benchmark_;
  size_t runnable_;
  Trials trials_;
  int next_round_;
  std::deque<Trial> own_trials_;
  Agenda agenda_;
  std::vector<std::unique_ptr<Site>> sites_;  // by variant; null where there is no program
  std::optional<HarnessRounds> harness_;
};

}  // namespace cubench
