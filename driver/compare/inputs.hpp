// What `compare` is given, read and named.
#pragma once

#include "compare/results.hpp"

namespace cubench {

// A run, a report, or else another tool's results.
struct Input {
  std::string label;
  std::optional<Run> run;
  std::vector<size_t> variants;  // of the run or the report: all of them, or the one that was named
  Results results;
  std::optional<Table> report{};
  std::string path{};

  [[nodiscard]] bool is_cubenchs() const { return run || report; }
  [[nodiscard]] const Variant& variant(size_t index) const {
    return run ? run->plan.variants[index] : report->variants[index];
  }
};

// Each is [LABEL=]PATH[:VARIANT]. No two of the labels are the same.
std::vector<Input> read_inputs(const Strings& arguments);

}  // namespace cubench
