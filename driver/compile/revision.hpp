// Turns what a user wrote for the working tree into the same for another revision.
#pragma once

#include "model/toolchain.hpp"

namespace cubench {

// Null for the working tree.
const Checkout* checkout_of(const Benchmark& benchmark, const VariantSpec& variant);

// The checkout's file or folder for one of the working tree's. What lies outside that stays as it is.
Path in_checkout(const Checkout& checkout, const Path& path);

// The benchmark with its folder, its sources and the paths in its flags in the variant's checkout.
Benchmark at_revision(Benchmark benchmark, const VariantSpec& variant);

// Likewise for the paths in a variant's own flags.
Toolchain at_revision(Toolchain toolchain, const std::vector<Benchmark>& benchmarks);

}  // namespace cubench
