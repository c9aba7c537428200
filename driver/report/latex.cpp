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
\providecommand\cubenchname[2]{\parbox[t]{\dimexpr\linewidth-#1em}{\raggedright\hangindent1em\strut#2\strut}}
\providecommand\cubenchnote[1]{\rlap{\textsuperscript{\textit{#1}}}}
)";

constexpr size_t kLinesOnAPage = 36;  // with room for the methods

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
    // A name may break after its punctuation, and anywhere in a long run of letters.
    const bool ends_part =
        c == '/' || c == '<' || c == '(' || c == '_' || (c == ':' && !rest.starts_with(':'));
    word = c == ' ' || ends_part ? 0 : word + 1;
    if (plain.size() > kLongestWord && (ends_part || (word > 0 && word % kLongestWord == 0)))
      result += "\\allowbreak{}";
  }
  return result;
}

std::string cell_text(const Cell& cell) {
  std::string text = latex_text(cell.text);
  if (cell.number) text = replace_all(text, "-", "$-$");
  if (has(std::array{Verdict::faster, Verdict::slower, Verdict::failed, Verdict::wrong}, cell.verdict)) {
    const size_t end = std::min(text.find(" ["), text.size());
    text = "\\textbf{" + text.substr(0, end) + "}" + text.substr(end);
  }
  return cell.footnote.empty() ? text : text + "\\cubenchnote{" + cell.footnote + "}";
}

// Neighbouring columns under one title.
struct Span {
  std::string title;
  size_t first = 0;
  size_t count = 0;
};

std::vector<Span> spans_of(const Grid& grid) {
  std::vector<Span> spans;
  for (size_t i = 0; i < grid.columns.size(); ++i) {
    if (spans.empty() || spans.back().title != grid.columns[i].group)
      spans.push_back({grid.columns[i].group, i});
    ++spans.back().count;
  }
  return spans;
}

// An estimate for all columns but the first, which takes what they leave of the line.
double ems_of_figures(const Grid& grid) {
  constexpr double kEmsOfCharacter = 0.53;
  constexpr double kEmsOfGap = 0.75;
  double ems = kEmsOfGap;
  for (const Span& span : spans_of(grid)) {
    size_t characters = 0;
    for (size_t i = span.first; i < span.first + span.count; ++i) {
      size_t widest = display_width(grid.columns[i].title);
      for (const Block& block : grid.blocks) {
        for (const Line& line : block.lines)
          widest = std::max(widest, display_width(printable(line.cells[i].text)));
      }
      characters += widest;
    }
    ems += (kEmsOfCharacter * static_cast<double>(std::max(characters, span.title.size()))) +
           (kEmsOfGap * static_cast<double>(span.count));
  }
  return ems;
}

void write_blocks(std::ostream& out, const Grid& grid) {
  constexpr double kMostEms = 34;  // leaves a name some room in the narrowest of the usual classes
  const double figures = std::min(ems_of_figures(grid), kMostEms);
  for (const Block& block : grid.blocks) {
    if (grid.nested()) {
      if (&block != grid.blocks.data()) out << "\\addlinespace\n";
      out << formatted(
          "\\multicolumn{{{}}}{{@{{}}l}}{{\\rlap{{\\cubenchname{{1}}{{\\itshape {}}}}}}} \\\\*\n",
          grid.columns.size() + 1, latex_text(block.label));
    }
    for (const Line& line : block.lines) {
      const std::string note = line.note.empty() ? "" : " \\textit{" + latex_text(line.note) + "}";
      out << formatted("\\cubenchname{{{:.0f}}}{{{}{}}}", figures, latex_text(line.head), note);
      for (const Cell& cell : line.cells) out << " & " << cell_text(cell);
      out << " \\\\\n";
    }
  }
}

size_t printed_lines(const Grid& grid) {
  constexpr size_t kCharactersOfName = 40;
  constexpr size_t kCharactersOfNotes = 100;
  size_t count = 0;
  for (const Block& block : grid.blocks) {
    count += grid.nested() ? 1 : 0;
    for (const Line& line : block.lines)
      count += 1 + ((line.head.size() + line.note.size()) / kCharactersOfName);
  }
  size_t notes = 0;
  for (const Footnote& footnote : grid.footnotes) notes += footnote.text.size();
  return count + (notes / kCharactersOfNotes);
}

std::string header_of(const Grid& grid) {
  std::string groups;
  std::string rules;
  for (const Span& span : spans_of(grid)) {
    groups += formatted(" & \\multicolumn{{{}}}{{c}}{{{}}}", span.count, latex_text(span.title));
    if (!span.title.empty())
      rules += formatted("\\cmidrule(l){{{}-{}}}", span.first + 2, span.first + span.count + 1);
  }
  std::string header =
      "\\toprule\n" + (rules.empty() ? "" : groups + " \\\\\n" + rules + "\n") + grid.subject;
  for (const Column& column : grid.columns) header += " & " + latex_text(column.title);
  return header + " \\\\\n\\midrule\n";
}

// A table that fits a page floats, across both columns where there are two; a longer one breaks across pages.
void write_grid(std::ostream& out, const Grid& grid, const Document& document) {
  std::string columns = "@{\\extracolsep{\\fill}}l";
  for (const Column& column : grid.columns) columns += column.numeric ? 'r' : 'l';
  columns += "@{\\hspace{0.8em}}";  // for footnotes' marks
  const std::string header = header_of(grid);
  static const Pattern unsafe("[^A-Za-z0-9]+");
  const std::string caption = formatted("\\caption{{{}}}\\label{{cubench:{}:{}}}", latex_text(grid.title),
                                        unsafe.replace(document.title, "-"), grid.id);
  const std::string_view compact = "\\footnotesize\\setlength\\tabcolsep{3pt}\n";
  const bool floats = printed_lines(grid) <= kLinesOnAPage;
  if (floats) {
    out << "\n\\begin{table*}[!htbp]\n"
        << caption << "\\smallskip" << compact << "\\begin{tabular*}{\\linewidth}{" << columns << "}\n"
        << header;
    write_blocks(out, grid);
    out << "\\bottomrule\n\\end{tabular*}\n";
  } else {
    out << "\n\\begingroup\\setlength\\LTleft{0pt}\\setlength\\LTright{0pt}" << compact
        << "\\begin{longtable}{" << columns << "}\n"
        << caption << " \\\\\n"
        << header << "\\endfirsthead\n"
        << header << "\\endhead\n\\bottomrule\n\\endfoot\n";
    write_blocks(out, grid);
    out << "\\end{longtable}\n";
  }
  out << "\\par\\smallskip\\noindent\\scriptsize\\raggedright\n";
  for (const auto& [mark, text] : grid.footnotes)
    out << formatted("\\textsuperscript{{\\textit{{{}}}}}{}.\n", mark, latex_text(text));
  Strings note = grid.remarks;
  for (const std::string& warning : document.warnings)
    note.push_back(warning.ends_with('.') ? warning : warning + ".");
  append(note, document.methods);
  out << "\\par\\noindent " << latex_text(join(note, " ")) << "\\par\n"
      << (floats ? "\\end{table*}\n" : "\\endgroup\n");
}

}  // namespace

void write_latex(std::ostream& out, const Document& document, const Style& style) {
  out << kOpening
      << "% These paragraphs are left out where the file is part of a "
         "paper.\n\\ifx\\cubenchend\\empty\\else\n";
  const auto paragraph = [&](const std::string& text) {
    if (!text.empty()) out << "\n{\\raggedright\\noindent " << latex_text(text) << "\\par}\\smallskip\n";
  };
  for (const std::string& headline : document.headlines) paragraph(headline);
  for (const std::string& detail : document.details) paragraph(detail);
  paragraph(document.unmeasured);
  for (const Gate& gate : document.gates) {
    paragraph(gate_title(gate));
    for (const std::string& reason : reasons_of(gate, style)) paragraph(reason);
  }
  for (const std::string& note : document.notes) paragraph(note);
  out << "\\fi\n";
  for (const Grid& grid : document.grids) write_grid(out, grid, document);
  out << "\\cubenchend\n";
}

}  // namespace cubench
