// What `compare` is given, read and named.
#pragma once

#include "compare/results.hpp"

namespace cubench {

struct Input {
  std::string label;
  std::optional<Run> run;
  std::vector<size_t> variants;  // of the run: all of them, or the one that was named
  Results results;               // of a file
};

// Each is [LABEL=]FILE or [LABEL=]FOLDER[:VARIANT]. No two of the labels are the same.
std::vector<Input> read_inputs(const Strings& arguments);

}  // namespace cubench
