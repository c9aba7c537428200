#include "cli/output.hpp"

#include <cstdio>

#include "analyze/tabulate.hpp"

namespace cubench {

void add_output_options(Options& options, OutputOptions& output) {
  options.text("--format", "FORMAT", output.format, "How to print the report", {"table"});
}

Exit print_report(const Run& run, const OutputOptions& /*output*/) {
  const Table table = tabulate(run);
  for (const Row& row : table.rows) {
    std::puts(formatted("{} {} {} {} {:g} {:.4f} {} {}", row.benchmark, row.item, row.variant, row.metric,
                        row.value.value_or(0), row.ratio.value_or(0), name_of(row.verdict), row.note)
                  .c_str());
  }
  return exit_status(table);
}

}  // namespace cubench
