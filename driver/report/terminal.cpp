#include <ostream>

#include "base/format.hpp"
#include "report/escape.hpp"
#include "report/formats.hpp"

namespace cubench {
namespace {

// ANSI attributes.
constexpr std::string_view kBold = "1";
constexpr std::string_view kDim = "2";
constexpr std::string_view kRed = "31";
constexpr std::string_view kGreen = "32";
constexpr std::string_view kYellow = "33";

constexpr size_t kGap = 2;
constexpr size_t kLeastHead = 14;  // a longer name gets a line of its own rather than push a column out

std::string_view colour_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::faster:
      return kGreen;
    case Verdict::slower:
    case Verdict::failed:
    case Verdict::wrong:
      return kRed;
    case Verdict::undecided:
    case Verdict::different:
    case Verdict::unstable:
      return kYellow;
    case Verdict::baseline:
    case Verdict::skipped:
      return kDim;
    default:
      return "";
  }
}

// Columns that do not fit are left out of `cells`, and follow each line as words.
struct Widths {
  size_t head = 0;
  std::vector<size_t> cells;
};

class Terminal {
 public:
  Terminal(std::ostream& out, const Style& style) : out_(out), style_(style) {}

  void paragraph(std::string_view text, std::string_view colour = "", size_t indent = 0, size_t hang = 2) {
    const std::string plain = printable(text);
    const size_t room = style_.width - indent;
    for (const std::string& line :
         display_width(plain) <= room ? Strings{plain} : wrapped(plain, room - hang)) {
      out_ << std::string(indent, ' ') << painted(line, colour) << '\n';
      indent += std::exchange(hang, 0);
    }
  }

  void gate(const Gate& gate) {
    paragraph(gate_title(gate), gate.outcome == GateOutcome::passed ? kGreen : kRed);
    for (const std::string& reason : reasons_of(gate, style_)) paragraph(reason, "", 2);
  }

  void grid(const Grid& grid) {
    out_ << '\n';
    const Widths widths = fit(grid);
    Line header{grid.title, {}};
    for (size_t i = 0; i < widths.cells.size(); ++i) header.cells.push_back({grid.columns[i].title});
    line(grid, widths, header, 0, kBold);
    for (const Block& block : grid.blocks) {
      if (grid.nested()) paragraph(block.label, "", 0, 4);
      for (const Line& each : block.lines) line(grid, widths, each, grid.nested() ? 2 : 0);
    }
    for (const std::string& remark : grid.remarks) paragraph(remark, kDim);
  }

 private:
  [[nodiscard]] std::string painted(const std::string& text, std::string_view colour) const {
    return style_.colour && !colour.empty() && !text.empty() ? formatted("\x1b[{}m{}\x1b[0m", colour, text)
                                                             : text;
  }

  [[nodiscard]] Widths fit(const Grid& grid) const {
    Widths widths;
    for (const Column& column : grid.columns) widths.cells.push_back(display_width(printable(column.title)));
    for (const Block& block : grid.blocks) {
      for (const Line& line : block.lines) {
        widths.head = std::max(widths.head, display_width(printable(line.head)) + (grid.nested() ? 2 : 0));
        for (size_t i = 0; i < line.cells.size(); ++i) {
          widths.cells[i] = std::max(widths.cells[i], display_width(printable(line.cells[i].text)));
        }
      }
    }
    const size_t least = std::min(widths.head, kLeastHead);
    size_t room = style_.width - least;
    size_t count = 0;
    for (; count < widths.cells.size() && widths.cells[count] + kGap <= room; ++count)
      room -= widths.cells[count] + kGap;
    widths.cells.resize(count);
    widths.head = std::min(std::max(widths.head, display_width(grid.title)), least + room);
    return widths;
  }

  void line(const Grid& grid, const Widths& widths, const Line& line, size_t indent,
            std::string_view colour = "") {
    const std::string head = printable(line.head);
    std::string text;
    size_t blanks = widths.head;  // written only before a cell that follows them
    if (const size_t used = indent + display_width(head); used > widths.head) {
      paragraph(head, colour, indent, 4);
    } else {
      text = std::string(indent, ' ') + painted(head, colour);
      blanks -= used;
    }
    Strings rest;
    for (size_t i = 0; i < line.cells.size(); ++i) {
      const std::string cell = printable(line.cells[i].text);
      if (i >= widths.cells.size()) {
        if (!cell.empty()) rest.push_back(grid.columns[i].title + " " + cell);
        continue;
      }
      const size_t padding = widths.cells[i] - display_width(cell);
      blanks += kGap + (grid.columns[i].numeric ? padding : 0);
      if (!cell.empty()) {
        text.append(std::exchange(blanks, 0), ' ');
        text += painted(cell, colour.empty() ? colour_of(line.cells[i].verdict) : colour);
      }
      blanks += grid.columns[i].numeric ? 0 : padding;
    }
    if (!text.empty()) out_ << text << '\n';
    if (!rest.empty()) paragraph(join(rest, ", "), kDim, indent + 4, 0);
    if (!line.note.empty()) paragraph(line.note, "", indent + 4, 0);
  }

  std::ostream& out_;
  const Style& style_;
};

}  // namespace

void write_terminal(std::ostream& out, const Document& document, const Style& style) {
  Terminal terminal(out, style);
  for (const std::string& headline : document.headlines) terminal.paragraph(headline, kBold);
  for (const std::string& detail : document.details) terminal.paragraph(detail);
  if (!document.unmeasured.empty()) out << printable(document.unmeasured) << '\n';
  for (const std::string& warning : document.warnings) terminal.paragraph("Warning: " + warning, kYellow);
  for (const Gate& gate : document.gates) terminal.gate(gate);
  for (const Grid& grid : document.grids) terminal.grid(grid);
  if (!document.notes.empty() || !document.methods.empty()) out << '\n';
  for (const std::string& note : document.notes) terminal.paragraph(note);
  for (const std::string& method : document.methods) terminal.paragraph(method, kDim);
}

}  // namespace cubench
