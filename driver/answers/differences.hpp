// Finds the lines in which a variant's output departs from the baseline's, apart from times, rates and
// rounding.
#pragma once

#include "model/trial.hpp"

namespace cubench {

// The first few. `earlier` is what the baseline printed the round before, if there was one: what it does not
// repeat, such as a table of times or a random seed, is no difference.
std::vector<OutputDifference> differing_lines(std::string_view baseline,
                                              const std::optional<std::string>& earlier,
                                              std::string_view output);

}  // namespace cubench
