// One round of one benchmark: a fresh process for each variant, one on the GPU at a time.
#pragma once

#include <functional>

#include "measure/gpu.hpp"
#include "measure/monitor.hpp"
#include "measure/site.hpp"

namespace cubench {

struct Slice {
  std::string name;
  std::int64_t launches = 0;  // 0: the harness chooses
  bool one_stream = false;    // as its earlier trials show
};

// One variant's part in a round.
struct Turn {
  const Site* site;
  std::vector<Slice> slices;  // of a harness program; for the others, empty means every case
  Trial trial{};              // gets its results, times, libraries and GPU state
  std::string output{};       // what `compare` chose
};

struct Round {
  std::vector<Turn> turns;  // in the order to take
  std::uint64_t seed;
  const Gpu* gpu;  // null for host code
  const Monitor& monitor;
  Clock::time_point deadline;
  bool use_tracer;
  double threshold;

  // The site's command, with a time-out that ends at the deadline.
  [[nodiscard]] Command command_for(const Turn& turn) const {
    Command command = turn.site->command;
    command.timeout = std::min<Seconds>(command.timeout, deadline - Clock::now());
    return command;
  }
};

// Thrown when the deadline cuts a process short. The round does not count.
struct OutOfTime {};

void take_program_round(Round& round);

}  // namespace cubench
