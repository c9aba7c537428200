// Builds, measures and tabulates variants in one call, for commands that search among them.
#pragma once

#include "measure/measure.hpp"
#include "model/table.hpp"
#include "pipeline/building.hpp"

namespace cubench {

struct EvaluationOptions {
  BuildOptions building{};
  bool measures = true;  // else only the compile and code tables are made
  // Asked of each variant but the baseline once all are built. One that it refuses is not measured.
  std::function<bool(const Run&, size_t variant)> is_worth_measuring{};
  // Of variants whose programs have the same code, only the first is measured.
  bool merges_equal_code = false;
};

struct Evaluation {
  Run built;     // with every variant
  Run measured;  // with those that stayed in, and their trials; this is what the folder holds
  // By variant of `built`: the one of them that was measured for it, often itself; nothing if it dropped out.
  std::vector<std::optional<size_t>> measured_as;
  Table table;  // of `measured`
  Shortfall shortfall;
  Seconds measuring_time{};
};

// `folder` is empty, or claimed for the plan. Nothing is measured unless a variant is left to compare.
Evaluation evaluate(const Planned& planned, const Path& folder, const EvaluationOptions& options);

}  // namespace cubench
