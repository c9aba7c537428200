// Makes nvcc's options, and the macros that nvcc defines, mean the same to clang. clang.cpp has the commands.
#pragma once

#include "toolchain/family.hpp"

namespace cubench {

namespace clang_flags {

// As in Family.
void adapt(Flags& flags);
void to_nvcc(Flags& flags);
Strings caveats(const Toolchain& toolchain, const Flags& flags);
FlagComplaints complaints(const Toolchain& toolchain, const std::string& printed, const Flags& flags,
                          Language language);

// By toolchains/options.toml. A flag without an equivalent is bad input.
Strings translated(const Toolchain& toolchain, const Flag& flag);

// What nvcc does for this source without being told: its macros, but for __NVCC__, and its dialect.
Strings implied(const Toolchain& toolchain, const CompileRequest& request);

}  // namespace clang_flags

}  // namespace cubench
