// Writes into a traced round's trials what replay found, and what the comparison of the copies back to the
// host finds for the kernels whose outputs replay did not compare.
#pragma once

#include "measure/journal.hpp"
#include "measure/process_method.hpp"
#include "measure/replay_plan.hpp"

namespace cubench {

struct RoundEvidence {
  const Round& round;
  ProgramRun& baseline;
  const std::vector<ProgramRun*>& others;  // as in the request
  const ReplayRequest& request;
  const ReplayPlan& plan;
  const Journal& journal;
  bool is_partial;
  bool compares_copies;
  std::function<Downloads(ProgramRun&)> downloads_again;  // from another run of that program
};

void record_findings(const RoundEvidence& evidence);

// The result of a kernel or a total; null if the trial has none.
CaseResult* result_named(Trial& trial, std::string_view name);

}  // namespace cubench
