// What measuring gave. Stored a line at a time in trials.jsonl.
#pragma once

#include "model/build.hpp"
#include "model/replay.hpp"

namespace cubench {

enum class Status { ok, wrong, failed, skipped };
constexpr std::array<std::string_view, 4> names_of(Status /*tag*/) {
  return {"ok", "wrong", "failed", "skipped"};
}

// One case in one trial.
struct CaseResult {
  std::string name;
  Status status = Status::ok;
  std::string message;
  std::string timer;  // cupti, events, host (the harness's CPU clock), program (its own timing), process
  Seconds time{};
  Seconds resolution{};  // the worth of the last digit, for a time that a program printed
  double noise = 0;      // the standard deviation of one launch, relative to `time`
  std::int64_t launches = 0;
  int streams = 0;   // that its timed work used; 0 if unknown
  std::string link;  // memory, host or peer: what carries `bytes`
  double bytes = 0;
  double flops = 0;
  double bus_bytes = 0;
  Strings kernels;  // mangled; stored in the case's first trial only
  // Context for the other cases, such as idle time: it neither prolongs measuring nor enters the summary.
  bool secondary = false;
  bool filtered_out = false;  // --filter did not select it when it was measured; a later one may

  // Of a kernel: its time in each round of replay. The variants' lists of one round are paired by position.
  std::vector<double> replayed;
  bool same_code = false;              // as the replaying baseline's, from the same source
  Obstacle obstacle = Obstacle::none;  // why there are none
  bool unchanged =
      false;  // since the baseline's revision, in its code and its launches; so it was not replayed
  // Of a kernel, what it wrote; of the process, what it copied back.
  std::optional<OutputCheck> output;

  bool operator==(const CaseResult&) const = default;
};

// Stands for every case of a program that ended before it could name them, and holds its whole time.
constexpr std::string_view kProcessCase = "(process)";
// The device time of all of a traced program's launches together.
constexpr std::string_view kAllKernelsCase = "(all kernels)";
constexpr std::string_view kIdleCase = "(GPU idle)";

inline CaseResult without_time(std::string_view name, Status status, const std::string& message) {
  constexpr size_t kLongestMessage = 500;
  CaseResult result;
  result.name = name;
  result.status = status;
  result.message = valid_utf8(shortened(message, kLongestMessage));
  return result;
}

// A line that a variant prints where the baseline prints another. Either may be "".
struct OutputDifference {
  std::string baseline;
  std::string variant;

  bool operator==(const OutputDifference&) const = default;
};

struct GpuState {
  unsigned sm_clock = 0;  // MHz
  unsigned memory_clock = 0;
  std::uint64_t throttle_reasons = 0;  // NVML's bits
  unsigned other_processes = 0;
  std::uint64_t other_memory = 0;  // in MiB, as last read while none of cubench's programs ran

  bool operator==(const GpuState&) const = default;
};

// One variant's part in a round: usually, one fresh process.
struct Trial {
  std::string benchmark;
  std::string variant;
  int round = 0;
  std::string machine;  // Machine::id
  Seconds wall{};
  std::vector<CaseResult> results;
  bool unchecked = false;                     // nothing but its exit status vouches for the answer
  std::vector<OutputDifference> differences;  // the first few; they fail nothing
  Strings libraries;                          // stored in the build's first trial only
  GpuState gpu;
  std::string spoiled;   // why the times of its round do not count
  bool agrees = false;   // all its kernels' outputs, or what it copied back, agree with the baseline's
  bool held = false;     // its round's baseline was held for replay, which disturbs the round's other times
  bool partial = false;  // the budget ended its round's programs early
  bool shared_context = false;  // its round's variants ran in one process

  // Its program was not started, for want of a library or a newer driver. That may have been mended since.
  [[nodiscard]] bool was_blocked() const {
    return results.size() == 1 && results[0].name == kProcessCase && results[0].status == Status::skipped;
  }
  bool operator==(const Trial&) const = default;
};

// A host, with the GPU that was used there.
struct Machine {
  std::string id;
  std::string date;
  std::string host;
  std::string cpu;
  std::string gpu;  // "" where only host code ran
  std::string gpu_uuid;
  std::string arch;
  std::string driver;       // such as "580.178"
  std::string driver_cuda;  // the newest CUDA that it supports
  int gpus = 0;
  Strings topology;  // a line for each ordered pair of GPUs
  // The inherited variables that are known to change run time; nothing where the run did not record them.
  std::optional<std::map<std::string, std::string>> environment;
  // Measured best rates: memory and host in B/s; f32 and f64 in FLOP/s.
  std::map<std::string, double> ceilings;

  // Such as "OMP_NUM_THREADS=4 NCCL_ALGO=Tree".
  [[nodiscard]] std::string environment_text() const {
    Strings words;
    for (const auto& [name, value] : environment.value_or(std::map<std::string, std::string>{}))
      words.push_back(name + "=" + value);
    return quote_words(words);
  }
  bool operator==(const Machine&) const = default;
};

// What one trial file holds from one machine. Not stored: it follows from the files.
struct Shard {
  std::string name;     // as in trials-NAME.jsonl; "" for trials.jsonl
  std::string machine;  // Machine::id
  Strings benchmarks;
};

}  // namespace cubench
