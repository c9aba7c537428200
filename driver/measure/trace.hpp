// What the injected tracer saw in a program's processes.
//
// Each process leaves a file of tab-separated lines, with times in nanoseconds:
//   kernel TIME COUNT NAME | copies TIME COUNT | idle TIME | untimed COUNT | error CODE FUNCTION
//   library PATH | unavailable (CUPTI did not start) | end
#pragma once

#include "model/trial.hpp"

namespace cubench {

struct Trace {
  // A case for each kernel, by its readable name and with the mean time of a launch, then the totals. Empty
  // unless `problem` is.
  std::vector<CaseResult> results;
  std::string error;    // a launch that failed, or a kernel's fault
  std::string problem;  // why there are no times
  Strings libraries;
  bool launched_nothing = false;
};

// From the content of each process's file.
Trace parse_traces(const Strings& files);

}  // namespace cubench
