#include "report/report.hpp"

#include <sstream>

#include "base/format.hpp"
#include "report/formats.hpp"

namespace cubench {
namespace {

// GitHub refuses a comment of more than 65,536 characters; this leaves room for a few words around it.
constexpr size_t kLongestComment = 60'000;
constexpr size_t kLongestLabel = 220;  // CUB's kernels have names of thousands

Strings first_few(Strings lines, const Style& style) {
  constexpr size_t kFew = 10;
  if (style.all) return lines;
  if (lines.size() > kFew + 1) {
    lines[kFew] = formatted("and {} more; --all shows them", lines.size() - kFew);
    lines.resize(kFew + 1);
  }
  for (std::string& line : lines) line = shortened(line, 1000);
  return lines;
}

Document document_of(const Report& report, const Layout& layout, const Style& style) {
  const Table& table = report.table;
  Document document;
  document.title = table.title;
  for (const Summary& summary : report.summaries) {
    if (!summary.text.empty()) document.headlines.push_back(summary.text);
  }
  for (const std::string& note : table.notes) {
    if (note.starts_with("Run time was not measured")) {
      document.unmeasured = note;
    } else {
      document.notes.push_back(note);
    }
  }
  document.notes = first_few(document.notes, style);
  document.warnings = first_few(table.warnings, style);
  document.gates = table.gates;
  document.grids = grids_of(table, layout);
  document.methods = methods_of(table);
  return document;
}

void write_comment(std::ostream& out, const Report& report, Layout layout, const Style& style) {
  constexpr size_t kShortestLine = 40;
  for (layout.most_lines = kLongestComment / kShortestLine;; layout.most_lines = layout.most_lines * 2 / 3) {
    std::ostringstream text;
    write_markdown(text, document_of(report, layout, style), style);
    if (text.view().size() <= kLongestComment || layout.most_lines == 0) {
      out << text.view();
      return;
    }
  }
}

}  // namespace

Strings reasons_of(const Gate& gate, const Style& style) {
  return first_few(gate.reasons, style);
}

void write_report(std::ostream& out, Table table, Selection selection, const Style& style) {
  const bool brief = style.format == Format::table || style.format == Format::md;
  // Rows that were asked for by name or in an order are not folded away.
  const bool asked = !selection.filters.empty() || !selection.metrics.empty() || selection.order;
  const Layout layout{.fold = brief && !style.all && !asked,
                      .one_rate = true,
                      .across = true,
                      .longest_label = style.all ? std::string::npos : kLongestLabel};
  if (brief && !selection.order) selection.order = Order::change;

  const std::string answers = answers_of(table);
  const size_t hidden_failures = apply_selection(selection, table);
  Report report{std::move(table), {}, hidden_failures};
  report.summaries = summarize(report.table, answers);

  switch (style.format) {
    case Format::table:
      return write_terminal(out, document_of(report, layout, style), style);
    case Format::md:
      return style.all ? write_markdown(out, document_of(report, layout, style), style)
                       : write_comment(out, report, layout, style);
    case Format::latex:
      return write_latex(out, document_of(report, layout, style), style);
    case Format::csv:
      return write_csv(out, report.table);
    case Format::json:
      return write_json(out, report);
    case Format::junit:
      return write_junit(out, report);
    case Format::html:
      return;
  }
}

}  // namespace cubench
