#include "report/report.hpp"

#include <sstream>

#include "analyze/gates.hpp"
#include "base/format.hpp"
#include "report/breakdown.hpp"
#include "report/formats.hpp"
#include "report/paper.hpp"

namespace cubench {
namespace {

// GitHub refuses a comment of more than 65,536 characters; this leaves room for a few words around it.
constexpr size_t kLongestComment = 60'000;
constexpr size_t kLongestLabel = 220;  // CUB's kernels have names of thousands
constexpr size_t kMostSentences = 4;

Document document_of(const Report& report, const Layout& layout, const Style& style) {
  const Table& table = report.table;
  Document document;
  document.title = table.title;
  document.grids = grids_of(table, layout);
  if (!table.errors.empty()) document.grids.insert(document.grids.begin(), error_grid(table, layout));
  constexpr size_t kMostCosts = 30;
  std::ranges::move(breakdown_grids(table.breakdowns, kMostCosts, true), std::back_inserter(document.grids));
  if (Grid benchmarks = benchmark_grid(table, layout); !benchmarks.blocks.empty())
    document.grids.insert(document.grids.begin(), std::move(benchmarks));
  const bool many = table.variants.size() > kMostSentences;
  if (many) {
    document.headlines.push_back(formatted("{} against {}{}{}", counted(table.variants.size() - 1, "variant"),
                                           table.baseline, report.answers.empty() ? "" : "; ",
                                           report.answers));
    document.grids.insert(document.grids.begin(), summary_grid(report.summaries, table.baseline));
  }
  for (const Summary& summary : report.summaries) {
    if (!summary.text.empty() && (!many || summary.variant == table.baseline))
      document.headlines.push_back(summary.text);
  }
  append(document.headlines, first_few(table.kernel_changes, style));
  if (!many) {
    document.details = {ranking_sentence(report.summaries)};
    std::erase(document.details, "");
    for (const Summary& summary : report.summaries) append(document.details, cause_sentences(summary));
  }
  document.unmeasured = table.how_to_measure;
  document.notes = first_few(table.notes, style);
  append(document.notes, breakdown_notes(table.breakdowns));
  document.warnings = first_few(table.warnings, style);
  document.gates = table.gates;
  std::ranges::stable_sort(document.gates, std::greater(),
                           [](const Gate& gate) { return gravity(gate.outcome); });
  document.methods = methods_of(table);
  return document;
}

Plots plots_of(const Report& report) {
  const Table& table = report.table;
  Plots plots{{}, table.baseline, table.threshold, report.summaries, table.diffs, {}, {}};
  for (const Variant& variant : table.variants) plots.variants.push_back(variant.name);
  return plots;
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

Strings reasons_of(const Gate& gate, const Style& style) {
  return first_few(gate_lines(gate), style);
}

Strings all_notes(const Table& table) {
  Strings notes = table.kernel_changes;
  append(notes, table.notes);
  if (!table.how_to_measure.empty()) notes.push_back(table.how_to_measure);
  append(notes, benchmark_flag_notes(table));
  return notes;
}

void write_report(std::ostream& out, Table table, Selection selection, const Style& style) {
  const bool brief = style.format == Format::table || style.format == Format::md;
  // Rows that were asked for by name or in an order are not folded away.
  const bool asked = !selection.filters.empty() || !selection.metrics.empty() || selection.order;
  const bool is_for_paper = style.format == Format::latex;
  const Layout layout{.fold = brief && !style.all && !asked,
                      .folds_context = (brief || is_for_paper) && !style.all && selection.filters.empty(),
                      .one_rate = true,
                      .advises = !is_for_paper,
                      .most_across = is_for_paper                 ? size_t{0}
                                     : style.format == Format::md ? size_t{4}
                                                                  : size_t{2},
                      .longest_label = style.all ? std::string::npos : kLongestLabel};
  if ((brief || style.format == Format::html) && !selection.order) selection.order = Order::change;
  if (is_for_paper && !selection.order) selection.order = Order::name;

  const std::string answers = answers_of(table);
  const size_t hidden_failures = apply_selection(selection, table);
  Report report{std::move(table), {}, answers, hidden_failures};
  report.summaries = summarize(report.table, answers);

  switch (style.format) {
    case Format::table:
      return write_terminal(out, document_of(report, layout, style), style);
    case Format::md:
      return style.all ? write_markdown(out, document_of(report, layout, style), style)
                       : write_comment(out, report, layout, style);
    case Format::latex:
      return write_latex(out,
                         for_paper(document_of(report, layout, style), report.table,
                                   style.all || !selection.metrics.empty()),
                         style);
    case Format::csv:
      return write_csv(out, report.table);
    case Format::json:
      return write_json(out, report);
    case Format::junit:
      return write_junit(out, report);
    case Format::html:
      return write_html(out, document_of(report, Layout{}, style), plots_of(report), style);
  }
}

}  // namespace cubench
