// cubench's own JSON report as an input. It holds figures, but neither rounds nor code.
#pragma once

#include "compare/results.hpp"

namespace cubench {

// The rows with their values, and nothing that was relative to its baseline. Nothing if the text is no
// report.
std::optional<Table> parse_report(std::string_view text, const Path& file);

Results results_of(const Table& report, size_t variant);

// One variant's rows in a table; none where `table` is null.
struct ReportedVariant {
  const Table* table = nullptr;
  std::string variant;
};

// The figures of sources and kernels side by side, one of `sides` for each of the table's variants. `suffix`
// goes after the benchmarks' names.
void add_reported_figures(const std::vector<ReportedVariant>& sides, const std::string& suffix, Table& table);

}  // namespace cubench
