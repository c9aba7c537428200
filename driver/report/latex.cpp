#include <ostream>

#include "base/format.hpp"
#include "base/pattern.hpp"
#include "report/escape.hpp"
#include "report/formats.hpp"

namespace cubench {
namespace {

// LaTeX sets \@nodocument to \relax at \begin{document}, so one file compiles alone and inside a paper.
constexpr std::string_view kOpening =
    R"(% Made by cubench. Compile this file, or \input it after \usepackage{booktabs,longtable}.
% A table that is longer than a page needs a second pass to align its columns.
\expandafter\ifx\csname @nodocument\endcsname\relax\def\cubenchend{}\else
\documentclass{article}\usepackage[margin=25mm]{geometry}\usepackage{booktabs,longtable}
\def\cubenchend{\end{document}}\begin{document}\fi
% A character that pdflatex has no font for is shown by its number.
\providecommand\cubenchchar[2]{\ifdefined\Umathcode#2\else\mbox{\scriptsize[U+#1]}\fi}
\providecommand\cubenchline[1]{\rlap{\parbox[t]{\linewidth}{\raggedright\strut#1\strut}}}
)";

constexpr size_t kLinesOnAPage = 48;
constexpr size_t kLongestHead = 36;
constexpr size_t kLongestWord = 24;

std::string_view spelling(char32_t c) {
  switch (c) {
    case '\\':
      return "\\textbackslash{}";
    case '{':
      return "\\{";
    case '}':
      return "\\}";
    case '$':
      return "\\$";
    case '&':
      return "\\&";
    case '#':
      return "\\#";
    case '%':
      return "\\%";
    case '_':
      return "\\_";
    case '^':
      return "\\textasciicircum{}";
    case '~':
      return "\\textasciitilde{}";
    case '<':
      return "\\textless{}";
    case '>':
      return "\\textgreater{}";
    case '|':
      return "\\textbar{}";
    case '"':
      return "\\texttt{\\char34}";
    case '`':
      return "\\`{}";
    case U'µ':
      return "$\\mu$";
    case U'±':
      return "$\\pm$";
    case U'×':
      return "$\\times$";
    case U'≈':
      return "$\\approx$";
    case U'→':
      return "$\\rightarrow$";
    default:
      return "";
  }
}

// Letters that the default fonts can build from an accent.
bool is_accented(char32_t c) {
  return c >= U'À' && c <= U'ÿ' && std::u32string_view(U"ÐÞðþ÷").find(c) == std::u32string_view::npos;
}

std::string latex_text(std::string_view text) {
  const std::string plain = printable(text);
  std::string result;
  size_t word = 0;
  for (std::string_view rest = plain; !rest.empty();) {
    const std::string_view before = rest;
    const char32_t c = take_character(rest);
    const std::string_view bytes = before.substr(0, before.size() - rest.size());
    // After \\, a bracket or a star would be its argument; two hyphens would be a dash.
    if ((result.empty() && (c == '[' || c == '*')) || ((c == '-' || c == '\'') && result.ends_with(bytes)))
      result += "{}";
    if (!spelling(c).empty()) {
      result += spelling(c);
    } else if (c < 0x80 || is_accented(c)) {
      result += bytes;
    } else {
      result += formatted("\\cubenchchar{{{:04X}}}{{{}}}\\allowbreak{{}}", static_cast<unsigned>(c), bytes);
    }
    word = c == ' ' ? 0 : word + 1;
    if (word % kLongestWord == 0 && word > 0 && plain.size() > 2 * kLongestWord) result += "\\allowbreak{}";
  }
  return result;
}

std::string cell_text(const Cell& cell) {
  const std::string text = latex_text(cell.text);
  if (cell.number) return replace_all(text, "-", "$-$");
  return cell.verdict == Verdict::failed || cell.verdict == Verdict::wrong ? "\\textbf{" + text + "}" : text;
}

void write_across(std::ostream& out, const Grid& grid, const std::string& latex, std::string_view ending) {
  out << formatted("\\multicolumn{{{}}}{{@{{}}l}}{{\\cubenchline{{{}}}}} {}\n", grid.columns.size() + 1,
                   latex, ending);
}

void write_blocks(std::ostream& out, const Grid& grid, std::string_view keep_with_next) {
  for (const Block& block : grid.blocks) {
    if (grid.nested() && &block != grid.blocks.data()) out << "\\addlinespace[2pt]\n";
    if (grid.nested()) write_across(out, grid, latex_text(block.label), keep_with_next);
    for (const Line& line : block.lines) {
      const std::string head = (grid.nested() ? "\\quad " : "") + latex_text(line.head);
      if (line.head.size() > kLongestHead) {
        write_across(out, grid, head, keep_with_next);
      } else {
        out << head;
      }
      for (const Cell& cell : line.cells) out << " & " << cell_text(cell);
      const std::string_view ending = &line == &block.lines.back() ? "\\\\" : keep_with_next;
      out << ' ' << (line.note.empty() ? ending : keep_with_next) << '\n';
      if (!line.note.empty())
        write_across(out, grid, "\\qquad\\textit{" + latex_text(line.note) + "}", ending);
    }
  }
}

size_t printed_lines(const Grid& grid) {
  constexpr size_t kCharactersOnALine = 70;
  const auto lines_of = [](const std::string& text) {
    return (text.size() + kCharactersOnALine - 1) / kCharactersOnALine;
  };
  size_t count = 0;
  for (const Block& block : grid.blocks) {
    count += lines_of(block.label);
    for (const Line& line : block.lines)
      count += 1 + (line.head.size() > kLongestHead ? lines_of(line.head) : 0) + lines_of(line.note);
  }
  return count;
}

// A table that fits a page floats, and so works in two columns; a longer one breaks across pages.
void write_grid(std::ostream& out, const Grid& grid, const Document& document) {
  std::string columns = "@{\\extracolsep{\\fill}}l";
  std::string header = "\\toprule\n" + grid.subject;
  for (const Column& column : grid.columns) {
    columns += column.numeric ? 'r' : 'l';
    header += " & " + latex_text(column.title);
  }
  columns += "@{}";
  header += " \\\\\n\\midrule\n";
  static const Pattern unsafe("[^A-Za-z0-9]+");
  const std::string caption = formatted("\\caption{{{}}}\\label{{cubench:{}:{}}}", latex_text(grid.title),
                                        unsafe.replace(document.title, "-"), grid.id);
  const std::string_view compact = "\\footnotesize\\setlength\\tabcolsep{3pt}\n";
  const bool floats = printed_lines(grid) <= kLinesOnAPage;
  if (floats) {
    out << "\n\\begin{table}[!htbp]\n"
        << caption << "\\smallskip" << compact << "\\begin{tabular*}{\\linewidth}{" << columns << "}\n"
        << header;
    write_blocks(out, grid, "\\\\");
    out << "\\bottomrule\n\\end{tabular*}\n";
  } else {
    out << "\n\\begingroup\\setlength\\LTleft{0pt}\\setlength\\LTright{0pt}" << compact
        << "\\begin{longtable}{" << columns << "}\n"
        << caption << " \\\\\n"
        << header << "\\endfirsthead\n"
        << header << "\\endhead\n\\bottomrule\n\\endfoot\n";
    write_blocks(out, grid, "\\\\*");
    out << "\\end{longtable}\n";
  }
  Strings note = grid.remarks;
  append(note, document.methods);
  out << "\\par\\smallskip\\noindent\\scriptsize\\raggedright " << latex_text(join(note, " ")) << "\\par\n"
      << (floats ? "\\end{table}\n" : "\\endgroup\n");
}

}  // namespace

void write_latex(std::ostream& out, const Document& document, const Style& style) {
  out << kOpening;
  const auto paragraph = [&](const std::string& text) {
    if (!text.empty()) out << "\n{\\raggedright\\noindent " << latex_text(text) << "\\par}\\smallskip\n";
  };
  for (const std::string& headline : document.headlines) paragraph(headline);
  paragraph(document.unmeasured);
  for (const std::string& warning : document.warnings) paragraph("Warning: " + warning);
  for (const Gate& gate : document.gates) {
    paragraph(gate_title(gate));
    for (const std::string& reason : reasons_of(gate, style)) paragraph(reason);
  }
  for (const std::string& note : document.notes) paragraph(note);
  for (const Grid& grid : document.grids) write_grid(out, grid, document);
  out << "\\cubenchend\n";
}

}  // namespace cubench
