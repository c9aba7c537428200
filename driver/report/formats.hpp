// One writer a format, each in the file of its name.
#pragma once

#include <span>

#include "compare/history.hpp"
#include "report/document.hpp"
#include "report/report.hpp"

namespace cubench {

// For programs: every row.
void write_csv(std::ostream& out, const Table& table);
void write_json(std::ostream& out, const Report& report);
void write_junit(std::ostream& out, const Report& report);
void write_csv(std::ostream& out, const History& history);
void write_json(std::ostream& out, const History& history);

struct Curve {
  std::string title;
  std::string variant;
  std::string metric;
  std::string unit;
  std::vector<std::tuple<size_t, double, std::string>> points;  // the run, the value and words for it
};

// What the page draws beside the document's cells.
struct Plots {
  Strings variants;
  std::string baseline;
  double threshold = 0;
  std::span<const Summary> summaries;
  std::span<const KernelDiff> diffs;
  Strings runs;
  std::vector<Curve> trends;  // one for each block of the trend grid
};

// For people.
void write_terminal(std::ostream& out, const Document& document, const Style& style);
void write_markdown(std::ostream& out, const Document& document, const Style& style);
void write_latex(std::ostream& out, const Document& document, const Style& style);
void write_html(std::ostream& out, const Document& document, const Plots& plots, const Style& style);

// The first few and a count of the rest; with --all, every one.
Strings first_few(Strings lines, const Style& style);
// Of its lines.
Strings reasons_of(const Gate& gate, const Style& style);

}  // namespace cubench
