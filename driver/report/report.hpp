// A table, printed in any format. docs/reports.md describes them.
#pragma once

#include <iosfwd>

#include "report/selection.hpp"
#include "report/sentences.hpp"

namespace cubench {

enum class Format { table, md, csv, json, latex, html, junit };
constexpr std::array<std::string_view, 7> names_of(Format /*tag*/) {
  return {"table", "md", "csv", "json", "latex", "html", "junit"};
}

struct Style {
  Format format = Format::table;
  bool all = false;  // fold nothing
  size_t width = 80;
  bool colour = false;
};

// What each format is given.
struct Report {
  Table table;  // after selection
  std::vector<Summary> summaries;
  std::string answers;
  size_t hidden_failures = 0;
};

void write_report(std::ostream& out, Table table, Selection selection, const Style& style);

}  // namespace cubench
