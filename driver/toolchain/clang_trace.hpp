// Reads clang's -ftime-trace.
#pragma once

#include "toolchain/time_trace.hpp"

namespace cubench {

// `command` is a compile's. Each side is compiled alone, since both would write one file.
TimeTrace trace_clang(const Strings& command, const Path& scratch, const RunCompiler& run);

}  // namespace cubench
