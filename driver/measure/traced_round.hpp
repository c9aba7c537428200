// The traced processes of one round of a whole program.
//
// The other variants run first. Their traces give their machine code, and show which launches hold the time.
// Then the baseline runs, and is held at those launches for replay. For the kernels whose outputs that did
// not compare, what the programs copied back to the host is compared.
#pragma once

#include "measure/process_method.hpp"

namespace cubench {

void take_traced_round(std::deque<ProgramRun>& runs, const Round& round, const Execute& execute);

}  // namespace cubench
