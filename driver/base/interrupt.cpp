#include "base/interrupt.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <atomic>
#include <csignal>

#include "base/error.hpp"

namespace cubench {
namespace {

std::atomic<bool> signalled = false;
const int event = eventfd(0, EFD_CLOEXEC);

void note_interrupt(int /*signal*/) {
  signalled = true;
  eventfd_write(event, 1);
}

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = note_interrupt;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before{};
    sigaction(signal, &action, &before);
    if (signal == SIGHUP && before.sa_handler == SIG_IGN) sigaction(signal, &before, nullptr);  // nohup
  }
  std::signal(SIGXFSZ, SIG_IGN);  // a file-size limit then fails the write, which is reported
}

bool interrupted() {
  return signalled;
}

void stop_if_interrupted() {
  if (signalled) throw Error(Exit::interrupted, "interrupted; the same command continues");
}

int interrupt_descriptor() {
  return event;
}

void pause_for(Seconds duration) {
  pollfd interrupt{event, POLLIN, 0};
  poll(&interrupt, 1, static_cast<int>(duration.count() * 1000));
  stop_if_interrupted();
}

}  // namespace cubench
