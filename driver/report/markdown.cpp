#include <ostream>

#include "report/escape.hpp"
#include "report/formats.hpp"

namespace cubench {
namespace {

// Text at the start of a line could also open a list or underline a heading.
std::string line_text(std::string_view text) {
  std::string line = markdown_text(trim(text));
  const size_t mark = line.find_first_not_of("0123456789");
  if (mark != std::string::npos && contains(mark == 0 ? "-+=" : ".)", line.substr(mark, 1)))
    line.insert(mark, "\\");
  return line;
}

std::string cell_text(const Cell& cell) {
  const std::string text = markdown_text(cell.text);
  const bool stands_out = cell.verdict == Verdict::slower || cell.verdict == Verdict::faster ||
                          cell.verdict == Verdict::failed || cell.verdict == Verdict::wrong;
  return stands_out && !cell.number ? "**" + text + "**" : text;
}

void write_row(std::ostream& out, const Strings& cells) {
  out << "| " << join(cells, " | ") << " |\n";
}

void write_table(std::ostream& out, const Grid& grid) {
  const bool notes = std::ranges::any_of(grid.blocks, [](const Block& block) {
    return std::ranges::any_of(block.lines, [](const Line& line) { return !line.note.empty(); });
  });
  Strings titles{grid.subject};
  if (grid.nested()) titles.emplace_back("variant");
  Strings rules(titles.size(), "---");
  for (const Column& column : grid.columns) {
    titles.push_back(markdown_text(column.title));
    rules.emplace_back(column.numeric ? "--:" : "---");
  }
  if (notes) titles.emplace_back("note");
  rules.resize(titles.size(), "---");
  write_row(out, titles);
  write_row(out, rules);
  for (const Block& block : grid.blocks) {
    for (const Line& line : block.lines) {
      Strings cells;
      if (grid.nested()) cells.push_back(&line == block.lines.data() ? markdown_text(block.label) : "");
      cells.push_back(markdown_text(line.head));
      for (const Cell& cell : line.cells) cells.push_back(cell_text(cell));
      if (notes) cells.push_back(markdown_text(line.note));
      write_row(out, cells);
    }
  }
  out << '\n';
}

}  // namespace

void write_markdown(std::ostream& out, const Document& document, const Style& style) {
  for (const std::string& headline : document.headlines)
    out << "**" << markdown_text(trim(headline)) << "**\n\n";
  for (const std::string& detail : document.details) out << line_text(detail) << "\n\n";
  if (!document.unmeasured.empty()) out << line_text(document.unmeasured) << "\n\n";
  for (const std::string& warning : document.warnings)
    out << "> Warning: " << markdown_text(warning) << "\n\n";
  for (const Gate& gate : document.gates) {
    out << line_text(gate_title(gate)) << "\n\n";
    const Strings reasons = reasons_of(gate, style);
    for (const std::string& reason : reasons) out << "- " << line_text(reason) << '\n';
    if (!reasons.empty()) out << '\n';
  }
  for (const Grid& grid : document.grids) {
    out << "### " << markdown_text(grid.title) << "\n\n";
    if (!grid.blocks.empty()) write_table(out, grid);
    for (const std::string& remark : grid.remarks) out << line_text(remark) << "\n\n";
  }
  for (const std::string& note : document.notes) out << line_text(note) << "\n\n";
  if (!document.methods.empty()) out << "Methods: " << markdown_text(join(document.methods, " ")) << '\n';
}

}  // namespace cubench
