// Takes one benchmark's rounds: asks the stopping rule what is open, has its method measure that, and writes
// the trials.
#pragma once

#include <deque>

#include "measure/method.hpp"
#include "measure/stopping.hpp"

namespace cubench {

// One GPU, or the host alone, as the place where rounds are taken and written. One thread uses it.
struct GpuWorker {
  const Gpu* gpu = nullptr;  // null for host code
  std::string visible;       // for CUDA_VISIBLE_DEVICES; "" leaves it as it is
  Monitor monitor;
  Machine machine;
  Path file;
  GpuState idle{};  // what others held of the GPU when it was last found quiet
  bool machine_written = false;
  std::function<void(bool)> confirm{};  // as in MeasureOptions
};

class BenchmarkRunner {
 public:
  BenchmarkRunner(const Run& run, size_t benchmark, size_t runnable, Trials earlier);

  [[nodiscard]] size_t index() const { return benchmark_; }
  [[nodiscard]] const Benchmark& benchmark() const { return run_.plan.benchmarks[benchmark_]; }
  [[nodiscard]] const Trials& trials() const { return trials_; }
  [[nodiscard]] const NextRound& next_round() const { return next_; }

  // Runs once, untimed, the programs whose first process would be slower than the rest.
  void warm_up(const GpuWorker& worker, Clock::time_point deadline);
  // Takes a round and writes its trials. Returns why it is spoiled; "" if it counts.
  std::string take_round(GpuWorker& worker, Clock::time_point deadline);
  // Frees what taking rounds needed.
  void rest();

 private:
  void install(const GpuWorker& worker);
  [[nodiscard]] std::optional<CaseResult> obstacle_of(size_t variant, const GpuWorker& worker) const;
  // `blocked` gets the trials of programs that cannot be started.
  Round plan(const GpuWorker& worker, Clock::time_point deadline, std::vector<PendingTrial>& blocked) const;
  void record(PendingTrial& pending, GpuWorker& worker);

  const Run& run_;
  size_t benchmark_;
  size_t runnable_;
  Trials trials_;
  int round_number_;
  std::deque<Trial> own_trials_;
  NextRound next_;
  std::vector<CaseRounds> history_;
  ProgramKind kind_ = ProgramKind::none;                     // of the first variant that has a program
  std::vector<std::unique_ptr<InstalledProgram>> programs_;  // by variant; null where there is none
  std::unique_ptr<Method> method_;
};

}  // namespace cubench
