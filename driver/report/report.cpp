#include "report/report.hpp"

#include "report/formats.hpp"

namespace cubench {

void write_report(std::ostream& out, Table table, Selection selection, const Style& style) {
  if (!selection.order && (style.format == Format::table || style.format == Format::md)) {
    selection.order = Order::change;
  }
  const std::string answers = answers_of(table);
  apply_selection(selection, table);
  Report report{std::move(table), {}};
  report.summaries = summarize(report.table, answers);
  if (style.format == Format::json) {
    write_json(out, report);
  } else {
    write_csv(out, report.table);
  }
}

}  // namespace cubench
