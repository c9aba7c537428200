// Measures a built run on this host, continuing from the trials that it holds.
#pragma once

#include "model/run.hpp"

namespace cubench {

struct MeasureOptions {
  std::string gpus;                // as for choose_gpus
  std::string shard;               // names the trial file; a shard may continue on another card of its model
  std::vector<size_t> benchmarks;  // empty: all
};

// What kept some benchmark from being measured.
struct Hindrance {
  std::string reason;  // with the remedy; "" if nothing did
  bool no_gpu = false;
};

// Writes trials to the run's folder; `run` itself does not change.
Hindrance measure_run(const Run& run, const MeasureOptions& options);

}  // namespace cubench
