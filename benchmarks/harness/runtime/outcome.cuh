// What running one case gives.
#pragma once

#include <cubench/harness.cuh>

#include <set>
#include <stdexcept>

namespace cubench::detail {

enum class Status : std::uint8_t { ok, wrong, failed, skipped };

inline const char* name_of(Status status) {
  constexpr const char* kNames[] = {"ok", "wrong", "failed", "skipped"};
  return kNames[static_cast<int>(status)];
}

inline const char* name_of(Link link) {
  constexpr const char* kNames[] = {"memory", "host", "peer"};
  return kNames[static_cast<int>(link)];
}

// Thrown to end a case early.
struct Stop : std::runtime_error {
  Stop(Status how, const std::string& why) : std::runtime_error(why), status(how) {}
  Status status;
};

struct Outcome {
  Status status = Status::ok;
  std::string message;
  const char* timer = "";
  std::vector<double> seconds;  // one for each timed launch
  std::set<std::uint32_t> streams;
  std::set<std::string> kernels;  // mangled; known under CUPTI only
  Link link = Link::memory;
  double bytes = 0;
  double flops = 0;
  double bus_bytes = 0;
};

}  // namespace cubench::detail
