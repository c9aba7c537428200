// What the methods for programs that know nothing of cubench share: each trial runs the program from start to
// exit, checks how it ended, and holds what it printed against what the baseline printed.
#pragma once

#include <deque>

#include "measure/method.hpp"
#include "measure/trace.hpp"

namespace cubench {

enum class Tracing { none, errors_only, full };

// For the tracer to write a partial trace.
constexpr Seconds kTimeToStop{0.3};
// Tells a kernel from a time of the same name that its program prints.
constexpr std::string_view kKernelSuffix = " (kernel)";

// One process of such a program.
struct ProgramRun {
  ProgramRun(PendingTrial& its_trial, Tracing its_tracing);

  PendingTrial& pending;
  Tracing tracing;
  TempFolder scratch;
  Command command;
  std::string orders;  // for the tracer, as replay_plan.hpp describes them

  Finished finished;
  std::string output;  // standard output, then standard error
  Trace trace;
  std::string compared;  // what `compare` and `compare_file` chose

  [[nodiscard]] const Benchmark& benchmark() const { return pending.program->benchmark; }
  [[nodiscard]] Path trace_folder() const { return scratch.path() / "trace"; }
  [[nodiscard]] bool is_rejected() const;
  // Leaves the trial with this one result.
  void reject(Status status, const std::string& message) const;
};

// Runs one process and judges it. It is stopped at that time, if any, and then leaves a partial trace.
using Execute = std::function<void(ProgramRun&, std::optional<Clock::time_point>)>;

class ProcessMethod : public Method {
 public:
  void take(Round& round) final;

 protected:
  // The processes that one trial takes, by how each is traced. The first one's answer is the trial's.
  [[nodiscard]] virtual std::vector<Tracing> processes_for(const Round& round) const = 0;
  virtual void prepare(ProgramRun& /*run*/) const {}
  // Calls `execute` for each of a round's processes that are traced alike.
  virtual void run_all(std::deque<ProgramRun>& runs, const Round& round, const Execute& execute) const;
  // The part of its output that is the program's own.
  [[nodiscard]] virtual std::string own_output(const ProgramRun& run) const { return run.output; }
  // Adds the times of a process that ended well to its trial, or rejects it.
  virtual void read_times(ProgramRun& run) const = 0;

 private:
  void execute(ProgramRun& run, const Round& round, bool is_first,
               std::optional<Clock::time_point> stop) const;
  void judge(ProgramRun& run, const Round& round, bool is_first) const;
  [[nodiscard]] std::string comparable_output(const ProgramRun& run) const;
  // Why what `run` printed or wrote is wrong beside the baseline's; "" if it is not.
  [[nodiscard]] std::string why_wrong(const ProgramRun& baseline, const ProgramRun& run) const;
  void compare_with_baseline(const std::deque<ProgramRun>& runs, const Round& round);

  std::optional<std::string> earlier_baseline_output_;
};

}  // namespace cubench
