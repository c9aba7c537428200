// Carries out one nvcc command line with a variant's toolchain, which may be clang's.
#pragma once

#include "model/cache_entry.hpp"
#include "model/toolchain.hpp"

namespace cubench {

// As wrapper.hpp describes it.
struct View {
  Path folder;
  Toolchain toolchain;
  Strings flags;
  bool configuring;
};

// Returns the exit status.
int act_as_nvcc(const View& view, const Strings& arguments);

void record_call(const View& view, WrappedCall call, const Path& output);

}  // namespace cubench
