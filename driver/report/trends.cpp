#include "report/trends.hpp"

#include <ranges>

#include "base/error.hpp"
#include "report/formats.hpp"
#include "report/items.hpp"
#include "report/numbers.hpp"

namespace cubench {
namespace {

// 2027-01-31 12:00, from 2027-01-31T12:00:00Z.
std::string short_date(const std::string& timestamp) {
  return replace_all(timestamp.substr(0, 16), "T", " ");
}

std::string title_of(const Trend& trend) {
  return shortened(label_of(trend[0].row), 220) + ": " + std::string(trend[0].row.metric->name);
}

Grid runs_grid(const History& history) {
  Grid grid{"runs",
            "Stored runs",
            "run",
            {{"made (UTC)", "", false},
             {"variants", "", false},
             {"benchmarks", "", false},
             {"measured on", "", false}},
            {},
            {}};
  for (const StoredRun& run : history.runs) {
    Strings places;
    for (const Machine& machine : run.machines)
      append_new(places, machine.gpu.empty() ? machine.cpu : machine.gpu);
    const std::string benchmarks =
        run.benchmarks.size() > 4 ? counted(run.benchmarks.size(), "benchmark") : join(run.benchmarks, ", ");
    const Line line{run.name,
                    {{short_date(run.created)},
                     {join(run.variants, ", ")},
                     {benchmarks},
                     {run.trials == 0 ? "not measured" : join(places, ", ")}}};
    grid.blocks.push_back({"", {line}});
  }
  return grid;
}

std::string step_text(const TrendChange& step, const History& history) {
  const Row& row = step.row;
  const StoredRun& run = history.runs[step.run];
  Row before = row;
  before.value = step.before;
  const std::string change =
      !row.value
          ? std::string(name_of(row.verdict))
          : formatted("{} {} → {}{}", row.metric->name, value_text(before), value_text(row),
                      row.low ? formatted(", {}, {},", change_cell(&row).text, name_of(row.verdict)) : "");
  return formatted("{} under {}: {} from {} ({}) on{}", shortened(label_of(row), 220), row.variant, change,
                   run.name, run.created.substr(0, 10), row.reasons.empty() ? "" : "; " + note_text(row));
}

std::string undecided_text(const History& history) {
  return history.undecided_trends > 0 ? "; " + counted(history.undecided_trends, "trend") + " undecided" : "";
}

std::string no_change_text(const History& history) {
  if (history.compares_any) return "; no change found" + undecided_text(history);
  return history.runs.size() > 1 ? "; no two share a variant and an item, so nothing was compared" : "";
}

// `shown` is how many of the trends it holds.
Grid trend_grid(const History& history, size_t shown) {
  Grid grid{"trend", "Trend",
            "item",  {{"value", "value"}, {"change"}, {"verdict", "", false}, {"made (UTC)", "", false}},
            {},      {}};
  for (const Trend& trend : std::span(history.trends).first(shown)) {
    Block& block =
        grid.blocks.emplace_back(Block{title_of(trend) + " under " + trend.back().row.variant, {}});
    for (const auto& [run, toolchain, row] : trend) {
      block.lines.push_back({history.runs[run].name,
                             {{value_text(row), row.value},
                              change_cell(&row),
                              verdict_cell(&row),
                              {short_date(history.runs[run].created)}},
                             note_text(row),
                             &row});
    }
    block.changed = grid.blocks.size() <= history.changed_trends;
  }
  if (shown < history.trends.size())
    grid.remarks = {counted(history.trends.size() - shown, "trend") + " folded; --all shows every one."};
  return grid;
}

Plots plots_of(const History& history) {
  Plots plots;
  for (const StoredRun& run : history.runs) plots.runs.push_back(run.name);
  // In the latest run's order, which gives a variant the colour that it has in that run's report.
  for (const StoredRun& run : std::views::reverse(history.runs)) {
    for (const std::string& variant : run.variants) append_new(plots.variants, variant);
  }
  for (const Trend& trend : history.trends) {
    Curve& curve = plots.trends.emplace_back(Curve{title_of(trend),
                                                   trend.back().row.variant,
                                                   std::string(trend[0].row.metric->name),
                                                   std::string(trend[0].row.metric->unit()),
                                                   {}});
    for (const auto& [run, toolchain, row] : trend) {
      if (row.value)
        curve.points.emplace_back(
            run, *row.value, formatted("{}, {}: {}", history.runs[run].name, toolchain, value_text(row)));
    }
  }
  return plots;
}

Document document_of(const History& history, const Style& style) {
  constexpr size_t kFewTrends = 6;
  Document document;
  document.title = "history";
  for (const TrendChange& step : history.changes) document.headlines.push_back(step_text(step, history));
  document.headlines = first_few(document.headlines, style);
  const std::string span =
      formatted("{}, from {} to {}", counted(history.runs.size(), "stored run"),
                history.runs.front().created.substr(0, 10), history.runs.back().created.substr(0, 10));
  if (history.changes.empty()) {
    document.headlines = {span + no_change_text(history)};
  } else {
    document.details = {span + undecided_text(history)};
  }
  const bool folds = !style.all && (style.format == Format::table || style.format == Format::md) &&
                     history.trends.size() > kFewTrends;
  const size_t shown = folds ? std::min(history.changed_trends, kFewTrends) : history.trends.size();
  document.warnings = history.warnings;
  document.grids = {history.trends.empty() ? runs_grid(history) : trend_grid(history, shown)};
  document.methods = {history.trends.empty()
                          ? "`cubench history CASE` follows a case, a kernel or a source across them."
                          : "In the table each change is against the line above. An interval allows for what "
                            "differs between runs (--noise)."};
  return document;
}

}  // namespace

void write_history(std::ostream& out, const History& history, const Style& style) {
  switch (style.format) {
    case Format::table:
      return write_terminal(out, document_of(history, style), style);
    case Format::md:
      return write_markdown(out, document_of(history, style), style);
    case Format::latex:
      return write_latex(out, document_of(history, style), style);
    case Format::html:
      return write_html(out, document_of(history, style), plots_of(history), style);
    case Format::csv:
      return write_csv(out, history);
    case Format::json:
      return write_json(out, history);
    case Format::junit:
      bad_input("a history passes or fails nothing, so it has no JUnit form; `cubench compare` has one");
  }
}

}  // namespace cubench
