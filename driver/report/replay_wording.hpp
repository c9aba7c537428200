// The words for what replay found.
#pragma once

#include "base/text.hpp"
#include "model/replay.hpp"

namespace cubench {

std::string obstacle_text(Obstacle obstacle);
// One line, with the figures.
std::string output_text(const OutputCheck& check);
// A line for each of the first values that differ.
Strings differing_values_text(const OutputCheck& check);

}  // namespace cubench
