// What the injected tracer saw in a program's processes.
//
// Each process leaves a file of tab-separated lines, with times in nanoseconds:
//   kernel TIME COUNT NAME | copies TIME COUNT | idle TIME | untimed COUNT | error CODE FUNCTION
//   sample "NUMBER TIME WEIGHT THREADS ..." NAME | library PATH | unavailable (CUPTI did not start)
//   partial (the program was still running) | end
// and, where its orders ask it to record:
//   recorded | code FILE NAME | download NUMBER BYTES FILE
//   launches COUNT SHAPES "ARGUMENTS..." NAME | early (the same, after 1, 2, 4, ... launches)
#pragma once

#include "answers/copies.hpp"
#include "base/files.hpp"
#include "model/trial.hpp"

namespace cubench {

// One of a kernel's launches, which stands for `weight` of its time.
struct SampledLaunch {
  std::uint64_t number = 0;
  Seconds time{};
  Seconds weight{};
  std::uint64_t threads = 0;
};

// Sums of hashes over a kernel's launches.
struct Fingerprint {
  std::uint64_t launches = 0;
  std::uint64_t shapes = 0;
  std::vector<std::uint64_t> arguments{};  // by parameter
};

struct TracedKernel {
  Strings names;                      // mangled
  Seconds time{};                     // of all its launches
  std::vector<SampledLaunch> sample;  // from one process
  Path cubin;                         // empty if it is not known
  Fingerprint fingerprint;
  std::vector<Fingerprint> early;  // from one process
};

struct Trace {
  // A case for each kernel, by its readable name and with the mean time of a launch, then the totals. Empty
  // unless `problem` is.
  std::vector<CaseResult> results;
  std::string error;    // a launch that failed, or a kernel's fault
  std::string problem;  // why there are no times
  Strings libraries;
  bool launched_nothing = false;
  bool is_partial = false;
  bool is_recorded = false;
  std::map<std::string, TracedKernel> kernels;  // by readable name
  Downloads downloads;                          // empty if several processes made some
};

// From the content of each process's file.
Trace parse_traces(const Strings& files);
// From the folder that CUBENCH_TRACE named.
Trace read_trace(const Path& folder);

// The whole numbers of a field of the tracer's, which has a space after each.
std::vector<std::uint64_t> whole_numbers(std::string_view field);

}  // namespace cubench
