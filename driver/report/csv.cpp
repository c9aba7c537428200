#include <cmath>
#include <ostream>

#include "base/format.hpp"
#include "report/escape.hpp"
#include "report/formats.hpp"

namespace cubench {
namespace {

std::string number(std::optional<double> value) {
  return value && std::isfinite(*value) ? formatted("{}", *value) : "";
}

constexpr std::string_view kHeader =
    "section,benchmark,item,variant,metric,unit,value,ratio,low,high,verdict,note";

std::string fields_of(const Row& row) {
  return formatted("{},{},{},{},{},{},{},{},{},{},{},{}", name_of(row.section()), csv_field(row.benchmark),
                   csv_field(row.item), csv_field(row.variant), row.metric->name, row.metric->unit(),
                   number(row.value), number(row.ratio), number(row.low), number(row.high),
                   name_of(row.verdict), csv_field(note_text(row)));
}

}  // namespace

void write_csv(std::ostream& out, const Table& table) {
  out << kHeader << '\n';
  for (const Row& row : table.rows) out << fields_of(row) << '\n';
}

void write_csv(std::ostream& out, const History& history) {
  const auto fields_of_run = [](const StoredRun& run) {
    return csv_field(run.name) + "," + csv_field(run.created) + ",";
  };
  if (history.trends.empty()) {
    out << "run,created,variants,benchmarks,trials\n";
    for (const StoredRun& run : history.runs) {
      out << fields_of_run(run) << csv_field(join(run.variants, ", ")) << ','
          << csv_field(join(run.benchmarks, ", ")) << ',' << run.trials << '\n';
    }
    return;
  }
  out << "run,created," << kHeader << '\n';
  for (const Trend& trend : history.trends) {
    for (const TrendPoint& point : trend)
      out << fields_of_run(history.runs[point.run]) << fields_of(point.row) << '\n';
  }
}

}  // namespace cubench
