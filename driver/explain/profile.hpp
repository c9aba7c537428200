// Counts from Nsight Compute, for one launch of the subject's kernel under each of its two variants.
#pragma once

#include "explain/facts.hpp"

namespace cubench {

// Nothing where there is no GPU, no ncu or no program. If ncu fails, says why on standard error.
std::vector<Fact> profile(const Subject& subject);

// Metric to value, from `ncu --csv`.
std::map<std::string, std::string> parse_profile(std::string_view csv);

}  // namespace cubench
