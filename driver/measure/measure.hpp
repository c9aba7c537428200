// Measures a built run on this host, continuing from the trials that it holds.
#pragma once

#include <functional>

#include "model/run.hpp"

namespace cubench {

struct MeasureOptions {
  std::string gpus;                // as for choose_gpus
  std::string shard;               // names the trial file; a shard may continue on another card of its model
  std::vector<size_t> benchmarks;  // empty: all
  // Called before a round is written, with whether anything in it failed. If it throws, the round is dropped.
  std::function<void(bool)> confirm{};
  // Called, from any thread, for a benchmark that has had its turn.
  std::function<void(size_t)> finished{};
};

// What kept some benchmark from being measured.
struct Shortfall {
  std::string reason;  // with the remedy; "" if nothing did
  bool no_gpu = false;
};

// The benchmarks that measuring would take a round of.
std::vector<size_t> open_benchmarks(const Run& run);

// Writes trials to the run's folder; `run` itself does not change.
Shortfall measure_run(const Run& run, const MeasureOptions& options);

}  // namespace cubench
