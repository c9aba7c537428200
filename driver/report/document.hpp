// A report as words and cells. The terminal, Markdown, LaTeX and the HTML page all lay out this one value.
#pragma once

#include "report/sentences.hpp"
#include "report/wording.hpp"

namespace cubench {

struct Cell {
  std::string text;
  std::optional<double> number{};   // to sort and plot by, in base units
  Verdict verdict = Verdict::none;  // for its colour
  std::string footnote{};           // its mark, in LaTeX
};

struct Column {
  std::string title;
  std::string metric{};  // "" for a change, a verdict or other words
  bool numeric = true;
  std::string group{};  // a title over it and its neighbours, in LaTeX
};

struct Line {
  std::string head;  // the first column
  std::vector<Cell> cells;
  std::string note{};
  const Row* row = nullptr;  // whose change and verdict it shows
};

// An item's lines, one for each variant under its label; or, with no label, one line headed by the item.
struct Block {
  std::string label;
  std::vector<Line> lines;
  bool changed = false;       // or failed
  const Row* item = nullptr;  // its first row
};

struct Footnote {
  std::string mark;
  std::string text;
};

struct Grid {
  std::string id;
  std::string title;
  std::string subject;  // what an item is, such as "case"
  std::vector<Column> columns;
  std::vector<Block> blocks;
  Strings remarks;                    // what was folded, and notes that many lines share
  std::vector<Footnote> footnotes{};  // in LaTeX

  [[nodiscard]] bool nested() const { return !blocks.empty() && !blocks.front().label.empty(); }
};

struct Document {
  std::string title;
  Strings headlines;
  Strings details;         // the ranking, and why kernels got worse or better
  std::string unmeasured;  // ends in a command, so it is never broken across lines
  Strings warnings;
  std::vector<Gate> gates;
  std::vector<Grid> grids;
  Strings notes;
  Strings methods;
};

struct Layout {
  bool fold = false;                      // unchanged items, and all but the largest minor changes
  bool folds_context = false;             // the rows that only explain others, such as a program's wall time
  size_t most_lines = std::string::npos;  // of a grid
  bool one_rate = false;                  // bandwidth or FLOP/s, whichever the case is bound by
  bool advises = true;     // on options that would decide or renew a figure; no help to a paper's readers
  size_t most_across = 0;  // so many variants of a lone metric stand side by side
  size_t longest_label = std::string::npos;
};

// A line for each variant in the order of their ranks, where sentences for them all would fill the screen.
Grid summary_grid(const std::vector<Summary>& summaries, const std::string& baseline_name);
// A line for each benchmark and variant; no blocks where that would only repeat the other grids.
Grid benchmark_grid(const Table& table, const Layout& layout);

// What did not build, by distinct error.
Grid error_grid(const Table& table, const Layout& layout);

void drop_empty_columns(Grid& grid);

// Empty for a null row.
Cell change_cell(const Row* row);
Cell verdict_cell(const Row* row);

// Run time, machine code, compile time and its phases, as far as the table has them. They point into it.
std::vector<Grid> grids_of(const Table& table, const Layout& layout);

// The metric of the column with that title, such as "regs"; any other text as it is.
std::string metric_titled(const std::string& title);

// The machine, each variant's toolchain and flags, the timer and the rounds, a sentence each.
Strings methods_of(const Table& table);

// What a run of an earlier version says of its benchmarks' own flags.
Strings benchmark_flag_notes(const Table& table);
// The table's notes for the formats that have no place of their own for how to measure.
Strings all_notes(const Table& table);

}  // namespace cubench
