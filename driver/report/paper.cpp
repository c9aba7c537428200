#include "report/paper.hpp"

#include "base/format.hpp"
#include "report/escape.hpp"

namespace cubench {
namespace {

// What a line has room for beside a name, in characters. Further variants go into further tables.
constexpr size_t kWidestFigures = 60;

class Footnotes {
 public:
  // a to z, then aa.
  std::string mark(const std::string& note) {
    if (note.empty()) return "";
    const auto [entry, is_new] = marks_.try_emplace(note);
    if (!is_new) return entry->second;
    constexpr size_t kLetters = 26;
    for (size_t number = marks_.size(); number > 0; number = (number - 1) / kLetters)
      entry->second.insert(0, 1, static_cast<char>('a' + ((number - 1) % kLetters)));
    notes_.emplace_back(entry->second, note);
    return entry->second;
  }

  std::vector<Footnote> take() && { return std::move(notes_); }

 private:
  std::map<std::string, std::string> marks_;
  std::vector<Footnote> notes_;
};

const Line* line_of(const Block& block, const std::string& variant) {
  const auto line = std::ranges::find(block.lines, variant, &Line::head);
  return line != block.lines.end() ? &*line : nullptr;
}

// A kernel goes without its return type, and without its parameters unless they tell it from another.
Strings short_names(const Grid& grid) {
  constexpr size_t kLongestName = 80;
  const auto name_of_item = [](const Row& row) {
    if (row.section() != Section::code) return row.item;
    constexpr std::string_view kVoid = "void ";
    return with_parameters(row.item.substr(row.item.starts_with(kVoid) ? kVoid.size() : 0), "");
  };
  std::map<std::pair<std::string, std::string>, int> uses;
  for (const Block& block : grid.blocks) ++uses[{block.item->benchmark, name_of_item(*block.item)}];
  Strings names;
  std::map<std::pair<std::string, std::string>, int> repeats;
  for (const Block& block : grid.blocks) {
    const Row& row = *block.item;
    std::string name = shortened_in_middle(
        uses[{row.benchmark, name_of_item(row)}] == 1 ? name_of_item(row) : row.item, kLongestName);
    if (const int number = ++repeats[{row.benchmark, name}]; number > 1) name += formatted(" #{}", number);
    names.push_back(row.secondary ? name + " for context" : name);
  }
  return names;
}

class PaperTables {
 public:
  PaperTables(const Grid& grid, const Table& table, bool every_figure) : grid_(grid), table_(table) {
    static const Strings main_figures{"time",  "cpu_time",     "registers",
                                      "stack", "spill_stores", "instructions"};
    for (size_t i = 0; i < grid.columns.size(); ++i) {
      const Column& column = grid.columns[i];
      const bool is_change = column.metric.empty() && column.numeric;

      const auto is_zero = [&](const Block& block) {
        return std::ranges::all_of(block.lines, [&](const Line& line) { return line.cells[i].number == 0; });
      };
      const bool is_main = has(main_figures, column.metric) && !std::ranges::all_of(grid.blocks, is_zero);
      if (is_change || (!column.metric.empty() && (every_figure || is_main))) kept_.push_back(i);
    }
  }

  [[nodiscard]] std::vector<Grid> tables() const {
    if (kept_.empty()) return {};
    std::vector<Strings> parts{{table_.baseline}};
    for (const Variant& variant : table_.variants) {
      if (variant.name == table_.baseline) continue;
      size_t width = width_of(variant.name);
      for (const std::string& name : parts.back()) width += width_of(name);
      if (parts.back().size() > 1 && width > kWidestFigures) parts.push_back({table_.baseline});
      parts.back().push_back(variant.name);
    }
    std::vector<Grid> tables;
    for (const Strings& variants : parts) {
      tables.push_back(table_of(variants));
      if (tables.size() > 1) tables.back().id += formatted("-{}", tables.size());
    }
    return tables;
  }

 private:
  [[nodiscard]] size_t width_of(const std::string& variant) const {
    size_t width = 0;
    for (const size_t column : kept_) {
      size_t widest = 0;
      for (const Block& block : grid_.blocks) {
        if (const Line* line = line_of(block, variant))
          widest = std::max(widest, display_width(line->cells[column].text));
      }
      width += widest > 0 ? widest + 1 : 0;
    }
    return std::max(width, variant.size());
  }

  // The verdict has no column. A decided change is bold, and a missing figure gives way to the verdict.
  void add_cells(const Line* line, Footnotes& footnotes, std::vector<Cell>& cells) const {
    const size_t first = cells.size();
    for (const size_t column : kept_) cells.push_back(line != nullptr ? line->cells[column] : Cell{});
    if (line == nullptr || line->row == nullptr) return;
    if (is_absent(*line->row)) cells[first] = verdict_cell(line->row);
    size_t last = cells.size() - 1;
    while (last > first && cells[last].text.empty()) --last;
    const bool is_undecided = line->row->verdict == Verdict::undecided;
    cells[last].footnote = footnotes.mark(is_undecided ? "undecided" : line->note);
  }

  [[nodiscard]] Grid table_of(const Strings& variants) const {
    Grid table{grid_.id,
               formatted("{} of {} against {}", grid_.title,
                         join({variants.begin() + 1, variants.end()}, ", "), table_.baseline),
               grid_.subject,
               {},
               {},
               grid_.remarks};
    for (const std::string& variant : variants) {
      for (const size_t column : kept_) table.columns.emplace_back(grid_.columns[column]).group = variant;
    }
    const std::string& benchmark = grid_.blocks[0].item->benchmark;
    if (std::ranges::all_of(grid_.blocks,
                            [&](const Block& block) { return block.item->benchmark == benchmark; }))
      table.title += " on " + benchmark;
    Footnotes footnotes;
    const Strings names = short_names(grid_);
    // Where the names do not tell the benchmarks, each gets a heading.
    const bool has_headings = std::ranges::any_of(grid_.blocks, [](const Block& block) {
      return block.label.starts_with(block.item->benchmark + ": ");
    });
    for (size_t i = 0; i < names.size(); ++i) {
      const Block& block = grid_.blocks[i];
      const std::string heading = has_headings ? block.item->benchmark : "";
      if (table.blocks.empty() || table.blocks.back().label != heading) table.blocks.push_back({heading, {}});
      Line& line = table.blocks.back().lines.emplace_back(Line{names[i], {}});
      for (const std::string& variant : variants) add_cells(line_of(block, variant), footnotes, line.cells);
    }
    drop_empty_columns(table);
    table.footnotes = std::move(footnotes).take();
    if (std::ranges::count(table.columns, "", &Column::metric) > 0)
      table.remarks.emplace_back(
          "A change in bold is faster or slower by its interval, which is in brackets.");
    return table;
  }

  const Grid& grid_;
  const Table& table_;
  std::vector<size_t> kept_;  // columns
};

// For a grid that has one line for an item already, or that is not of variants.
Grid with_footnotes(Grid grid) {
  Footnotes footnotes;
  for (Block& block : grid.blocks) {
    for (Line& line : block.lines) {
      if (!line.cells.empty()) line.cells.back().footnote = footnotes.mark(std::exchange(line.note, ""));
    }
  }
  grid.footnotes = std::move(footnotes).take();
  return grid;
}

}  // namespace

Document for_paper(Document document, const Table& table, bool every_figure) {
  std::vector<Grid> tables;
  for (const Grid& grid : document.grids) {
    const bool is_of_variants =
        grid.nested() && has(Strings{"runtime", "code", "compile", "phases"}, grid.id);
    if (is_of_variants) {
      std::ranges::move(PaperTables(grid, table, every_figure).tables(), std::back_inserter(tables));
    } else {
      tables.push_back(with_footnotes(grid));
    }
  }
  document.grids = std::move(tables);
  return document;
}

}  // namespace cubench
