// Keeps builds that run side by side within the machine's memory.
#pragma once

#include <functional>
#include <mutex>

namespace cubench {

class Admission {
 public:
  // Calls `build` once there is room for it. It returns whether it ran out of memory; if it did so beside
  // others, that says nothing of the compiler, and it is called again with fewer beside it.
  void run(const std::function<bool()>& build);

 private:
  struct Ticket {
    unsigned beside;    // how many were running when it began
    size_t admissions;  // so far, this one too
  };

  Ticket enter();
  // Returns whether to try again.
  bool leave(const Ticket& ticket, bool starved);

  std::mutex mutex_;
  unsigned running_ = 0;
  unsigned most_ = ~0U;
  size_t admissions_ = 0;
};

}  // namespace cubench
