// Carries out one command line of gcc or its kin with a variant's host compiler.
#pragma once

#include "project/shim_toolkit.hpp"
#include "toolchain/family.hpp"

namespace cubench {

struct HostCall {
  Language language;
  Strings arguments;
  std::string named{};  // a compiler with options of its own, which stays unless the host's code is compared
};

// Returns the exit status.
int act_as_host_compiler(const ShimToolkit& shim, const HostCall& call);

}  // namespace cubench
