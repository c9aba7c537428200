// Finds the CUDA sources of a run that a user means, and traces their compiles under each variant.
#pragma once

#include "explain/lab.hpp"
#include "model/breakdown.hpp"

namespace cubench {

// Those whose path or file name matches `glob`.
std::vector<Focus> find_sources(const Run& run, const std::string& glob);

// Null where the variant did not compile it.
const Compile* compile_of(const Focus& focus, size_t variant);

// For each source under each of those variants that compiled it.
std::vector<Breakdown> break_down_sources(const std::vector<Focus>& sources,
                                          const std::vector<size_t>& variants);

}  // namespace cubench
