// Messages and progress, on standard error. Safe to use from several threads.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/units.hpp"

namespace cubench {

// Control characters in `message`, other than line ends, are shown as "?".
void say(std::string_view message);

// One line that is redrawn on a terminal; elsewhere a plain line every few seconds.
class Progress {
 public:
  explicit Progress(std::string label, size_t total = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // One more of `total` steps is done. The time left follows from the pace so far.
  void step(std::string_view detail);
  // For work that knows its own time left.
  void show(std::string_view detail, std::optional<Seconds> left);

 private:
  std::string label_;
  size_t total_;
  size_t done_ = 0;
  Clock::time_point started_ = Clock::now();
  Clock::time_point printed_ = started_;
};

}  // namespace cubench
