// Stands between a compiler and the real ptxas, where it applies ptx_filter and leaves a Module.
#pragma once

#include "base/text.hpp"

namespace cubench {

// The program's job when it is called as ptxas. Returns the exit status.
int stand_in_for_ptxas(Strings arguments);

}  // namespace cubench
