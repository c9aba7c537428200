// What a program's own output says of its time and its answer. docs/own-code.md gives the rules.
#pragma once

#include "model/run.hpp"

namespace cubench {

// Without colour codes or carriage returns.
std::string plain_text(std::string_view output);

struct Checked {
  std::string wrong;       // why the answer is wrong; "" if nothing says so
  bool vouched = false;    // something says that it is right
  bool confessed = false;  // the program itself says that it is wrong
};

// By `pass` and `fail`, or by the usual words.
Checked check_output(const Benchmark& benchmark, std::string_view output);

// A case for each name that the `time` pattern gives, with the mean of its matches; or one failed case.
std::vector<CaseResult> own_times(const Benchmark& benchmark, std::string_view output);

// What the `compare` pattern chooses.
std::string chosen_output(const Benchmark& benchmark, std::string_view output);

// How `output` departs from the baseline's; "" if numbers agree within `tolerance` and all else is equal.
std::string output_difference(std::string_view baseline, std::string_view output, double tolerance);

}  // namespace cubench
