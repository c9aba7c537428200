#include "measure/transfer_method.hpp"

#include "answers/transfer_log.hpp"
#include "measure/process_method.hpp"

namespace cubench {
namespace {

class TransferMethod : public ProcessMethod {
  // They time themselves, and their kernels wait for the host or for each other.
  [[nodiscard]] std::vector<Tracing> processes_for(const Round& /*round*/) const override {
    return {Tracing::none};
  }

  // All that they print is their table, whose errors belong to single cases.
  [[nodiscard]] std::string own_output(const ProgramRun& /*run*/) const override { return ""; }

  void read_times(ProgramRun& run) const override {
    const std::optional<TransferLog> log = parse_transfer_log(run.output, "its output");
    if (!log || log->cases.empty())
      return run.reject(Status::failed, "it printed no table of times; look at its `args`");
    Trial& trial = run.pending.trial;
    trial.unchecked = trial.unchecked && !log->is_checked;
    for (const LoggedCase& logged : log->cases) {
      CaseResult& result =
          trial.results.emplace_back(without_time(logged.name, logged.status, logged.message));
      if (logged.status != Status::ok) continue;
      result.timer = "program";
      result.time = Seconds(mean(logged.times));
      result.resolution = Seconds(logged.resolution);
      result.bytes = logged.bytes;
    }
  }
};

}  // namespace

std::unique_ptr<Method> transfer_method() {
  return std::make_unique<TransferMethod>();
}

}  // namespace cubench
