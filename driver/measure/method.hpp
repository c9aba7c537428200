// A method is one way of taking a round of a benchmark: on the harness, as a whole program, or through a
// benchmark framework. Another is one more class like these, and a line in method_for. The stopping rule and
// the budget know none of them.
#pragma once

#include <memory>

#include "analyze/rounds.hpp"
#include "measure/gpu.hpp"
#include "measure/installed_program.hpp"
#include "measure/monitor.hpp"

namespace cubench {

// One variant's part in a round.
struct PendingTrial {
  const InstalledProgram* program;
  Strings cases;  // to measure; empty for all that it has
  Trial trial{};  // the method fills in its results, wall time, libraries and GPU state
};

struct Round {
  const Run& run;
  size_t runnable;                   // as for add_runtime_rows
  std::vector<PendingTrial> trials;  // in the order to take
  const InstalledProgram* baseline;  // null if it has no program
  const std::vector<CaseRounds>& history;
  size_t rounds_ahead;  // that are sure to be taken, this one among them
  std::uint64_t seed;
  double threshold;
  Clock::time_point deadline;

  const Gpu* gpu;  // null for host code
  const Monitor& monitor;
  bool has_tracer;
  Machine machine;  // the method may add to its ceilings
};

// Thrown when the deadline cuts a process short. The round does not count.
struct OutOfTime {};

class Method {
 public:
  virtual ~Method() = default;

  // One variant uses the GPU at a time.
  virtual void take(Round& round) = 0;
  // Ends any process that it has started for later rounds.
  virtual void release_gpu() {}
};

std::unique_ptr<Method> method_for(ProgramKind kind);

}  // namespace cubench
