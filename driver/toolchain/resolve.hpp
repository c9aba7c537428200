// From what the user typed to toolchains.
#pragma once

#include "toolchain/discover.hpp"

namespace cubench {

// One toolchain for each variant, probed and uniquely named. With no variants: the newest clang that works
// and the nvcc of its toolkit, or the only compiler against its fast math. A toolchain that is not there is
// bad input; one that does not work has its cause, and the nearest pair that works, in `probe.error`.
std::vector<Toolchain> resolve_variants(std::vector<VariantSpec> specs, const Strings& archs,
                                        const Inventory& inventory);

// Every nvcc, then every clang on every toolkit, probed.
std::vector<Toolchain> all_toolchains(const Inventory& inventory);

}  // namespace cubench
