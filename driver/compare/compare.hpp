// One table from results that were measured apart. Each input is one of its variants.
#pragma once

#include "compare/inputs.hpp"

namespace cubench {

// Takes the baseline, the threshold and the --fail-on rules from `settings`; `noise` is as in UnpairedTest.
// Runs of several variants are matched variant by variant, by name. An input that shares nothing with the
// baseline is bad input.
Table compare_inputs(const std::vector<Input>& inputs, const Settings& settings, std::optional<double> noise);

}  // namespace cubench
