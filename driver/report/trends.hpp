// `cubench history`, in every format but JUnit.
#pragma once

#include "compare/history.hpp"
#include "report/report.hpp"

namespace cubench {

// The trends if there are any, else the list of runs.
void write_history(std::ostream& out, const History& history, const Style& style);

}  // namespace cubench
