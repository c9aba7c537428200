// Durations and percentages as people type them.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace cubench {

using Seconds = std::chrono::duration<double>;
using Clock = std::chrono::steady_clock;

inline Seconds since(Clock::time_point start) {
  return Clock::now() - start;
}

// The length of "ns", "usec", "Milliseconds", "min" and so on.
std::optional<Seconds> time_unit(std::string_view name);

// "60s", "1.5 min"; a bare number is seconds. It must be above zero. `where` starts the error's message.
Seconds parse_duration(std::string_view text, std::string_view where);

// "1%" is 0.01. A bare number is bad input, since 0.5 could mean either.
double parse_percentage(std::string_view text, std::string_view where);

// "45s", "3m", "2h", rounded up; parse_duration reads it back.
std::string rough_duration(Seconds duration);

// Now, as 2027-01-31T12:00:00Z.
std::string timestamp();

}  // namespace cubench
