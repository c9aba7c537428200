// Ctrl-C, SIGTERM and SIGHUP become an Error at the next wait, so that destructors end every child.
#pragma once

#include "base/units.hpp"

namespace cubench {

void catch_interrupts();
[[nodiscard]] bool interrupted();
void stop_if_interrupted();
// Becomes readable, and stays so, at the first interrupt.
int interrupt_descriptor();
// Sleeps, unless interrupted.
void pause_for(Seconds duration);

}  // namespace cubench
