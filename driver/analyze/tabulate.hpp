// From a run's records to its table. The table depends on nothing else, so it can be made anywhere.
#pragma once

#include "base/error.hpp"
#include "model/run.hpp"
#include "model/table.hpp"

namespace cubench {

// Takes the baseline, the threshold and the --fail-on rules from the plan's settings. An unknown baseline
// is bad input. Leaves Table::diffs empty.
Table tabulate(const Run& run);

// `regression` if a cell is failed or wrong, or a rule did not pass.
Exit exit_status(const Table& table);

}  // namespace cubench
