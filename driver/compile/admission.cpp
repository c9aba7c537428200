#include "compile/admission.hpp"

#include "base/interrupt.hpp"
#include "base/resources.hpp"

namespace cubench {

Admission::Ticket Admission::enter() {
  constexpr size_t kHeadroom = 1536 * kMebibyte;  // a large CUDA source takes about this
  for (;; pause_for(std::chrono::milliseconds(50))) {
    const std::lock_guard lock(mutex_);
    if (running_ == 0 || (running_ < most_ && available_memory() >= kHeadroom))
      return {running_++, ++admissions_};
  }
}

bool Admission::leave(const Ticket& ticket, bool starved) {
  const std::lock_guard lock(mutex_);
  const bool alone = ticket.beside == 0 && ticket.admissions == admissions_;
  if (starved) most_ = alone ? ~0U : std::max(1U, std::min(most_, running_) / 2);
  --running_;
  return starved && !alone;
}

void Admission::run(const std::function<bool()>& build) {
  for (bool again = true; again;) {
    const Ticket ticket = enter();
    try {
      again = leave(ticket, build());
    } catch (...) {
      leave(ticket, false);
      throw;
    }
  }
}

}  // namespace cubench
