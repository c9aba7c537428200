// Keeps a statically linked program of a build out of the user's tree. Such a program loads no library, so
// its paths cannot be redirected; the kernel's Landlock forbids it to write there instead.
#pragma once

#include "base/text.hpp"

namespace cubench {

// Becomes the program, which is the first of `words`. Where the kernel has no Landlock, it is refused.
[[noreturn]] void become_confined(const Strings& words);

}  // namespace cubench
