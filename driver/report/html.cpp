// The answer is plain HTML; the scripts in page/ draw the charts and tables from the data beside it.
#include <nlohmann/json.hpp>
#include <ostream>

#include "base/format.hpp"
#include "page_files.hpp"
#include "report/escape.hpp"
#include "report/formats.hpp"

namespace cubench {
namespace {

using Json = nlohmann::json;

Json or_null(std::optional<double> value) {
  return value ? Json(*value) : Json();
}

Json printable_all(const Strings& texts) {
  Json json = Json::array();
  for (const std::string& text : texts) json.push_back(printable(text));
  return json;
}

// With no "<" in it, nothing can end the element that holds it.
std::string embedded(const Json& json) {
  return replace_all(json.dump(-1, ' ', false, Json::error_handler_t::replace), "<", "\\u003c");
}

// An object's members without its closing brace, so that a long list can be streamed after them.
std::string left_open(const Json& object) {
  std::string text = embedded(object);
  text.back() = ',';
  return text;
}

class DataWriter {
 public:
  DataWriter(std::ostream& out, const Plots& plots) : out_(out), plots_(plots) {
    for (const KernelDiff& diff : plots.diffs) diffs_[{diff.benchmark, diff.item, diff.variant}] = &diff;
  }

  void write(const Document& document) {
    Json summaries = Json::array();
    for (const Summary& summary : plots_.summaries) {
      summaries.push_back({{"variant", printable(summary.variant)},
                           {"text", printable(summary.text)},
                           {"cases", summary.cases},
                           {"compiles", summary.compiles},
                           {"ratio", or_null(summary.ratio)},
                           {"low", or_null(summary.low)},
                           {"high", or_null(summary.high)},
                           {"compile_time", or_null(summary.compile_time)}});
    }
    Json trends = Json::array();
    for (const Curve& curve : plots_.trends) {
      trends.push_back({{"title", printable(curve.title)},
                        {"variant", printable(curve.variant)},
                        {"metric", curve.metric},
                        {"unit", curve.unit},
                        {"points", curve.points}});
    }
    out_ << left_open({{"variants", printable_all(plots_.variants)},
                       {"baseline", printable(plots_.baseline)},
                       {"threshold", plots_.threshold},
                       {"summaries", summaries},
                       {"runs", printable_all(plots_.runs)},
                       {"trends", trends}})
         << "\"grids\":[";
    for (const Grid& grid : document.grids) {
      if (&grid != document.grids.data()) out_ << ',';
      write(grid);
    }
    out_ << "],\"diffs\":" << embedded(shown_diffs_) << '}';
  }

 private:
  void write(const Grid& grid) {
    Json columns = Json::array();
    for (const Column& column : grid.columns) {
      columns.push_back(
          {{"title", printable(column.title)}, {"metric", column.metric}, {"numeric", column.numeric}});
    }
    out_ << left_open({{"id", grid.id},
                       {"title", grid.title},
                       {"subject", grid.subject},
                       {"nested", grid.nested()},
                       {"columns", columns},
                       {"remarks", printable_all(grid.remarks)}})
         << "\"blocks\":[";
    for (const Block& block : grid.blocks)
      out_ << (&block == grid.blocks.data() ? "\n" : ",\n") << embedded(encode(block));
    out_ << "]}";
  }

  // Lists rather than objects halve a large page; readData in page.js names their fields.
  Json encode(const Block& block) {
    static const Row blank;
    Json lines = Json::array();
    for (const Line& line : block.lines) {
      const Row& row = line.row != nullptr ? *line.row : blank;
      Json texts = Json::array();
      Json numbers = Json::array();
      for (const Cell& cell : line.cells) {
        texts.push_back(printable(cell.text));
        numbers.push_back(or_null(cell.number));
      }
      lines.push_back(Json::array({printable(line.head), printable(line.note), name_of(row.verdict),
                                   or_null(row.ratio), or_null(row.low), or_null(row.high), diff_of(row),
                                   std::move(texts), std::move(numbers), printable_all(row.kernels)}));
    }
    const Row& item = block.item != nullptr ? *block.item : blank;
    const std::string kernel = item.section() == Section::code ? printable(item.item) : "";
    return Json::array({printable(block.label), block.changed, item.secondary, printable(item.benchmark),
                        kernel, std::move(lines)});
  }

  Json diff_of(const Row& row) {
    if (row.section() != Section::code) return nullptr;
    const auto found = diffs_.find({row.benchmark, row.item, row.variant});
    if (found == diffs_.end() || found->second->text.empty()) return nullptr;
    const KernelDiff& diff = *found->second;
    shown_diffs_.push_back({{"text", diff.text}, {"isPtx", diff.is_ptx}, {"focus", diff.focus}});
    return shown_diffs_.size() - 1;
  }

  std::ostream& out_;
  const Plots& plots_;
  std::map<std::array<std::string_view, 3>, const KernelDiff*> diffs_;
  Json shown_diffs_ = Json::array();
};

void write_answer(std::ostream& out, const Document& document, const Style& style) {
  const auto paragraph = [&](const char* kind, const std::string& text) {
    out << formatted("<p class=\"{}\">{}</p>\n", kind, xml_text(text));
  };
  for (const std::string& headline : document.headlines) paragraph("headline", headline);
  for (const std::string& detail : document.details) paragraph("detail", detail);
  if (!document.methods.empty() && document.methods[0].starts_with("Measured on"))
    paragraph("remark", document.methods[0]);
  if (!document.unmeasured.empty()) paragraph("warning", document.unmeasured);
  for (const std::string& warning : document.warnings) paragraph("warning", "Warning: " + warning);
  for (const Gate& gate : document.gates) {
    out << formatted("<div class=\"gate {}\"><b>{}</b><ul>", name_of(gate.outcome),
                     xml_text(gate_title(gate)));
    for (const std::string& reason : reasons_of(gate, style)) out << "<li>" << xml_text(reason) << "</li>";
    out << "</ul></div>\n";
  }
}

}  // namespace

void write_html(std::ostream& out, const Document& document, const Plots& plots, const Style& style) {
  std::string_view rest = kPageTemplate;
  for (size_t open = 0; (open = rest.find("{{")) != std::string_view::npos;) {
    const size_t close = rest.find("}}", open);
    const std::string_view name = rest.substr(open + 2, close - open - 2);
    out << rest.substr(0, open);
    rest.remove_prefix(close + 2);
    if (name == "title") out << xml_text(document.title);
    if (name == "style") out << kPageStyle;
    if (name == "script") out << kPageScript;
    if (name == "answer") write_answer(out, document, style);
    if (name == "data") DataWriter(out, plots).write(document);
    if (name != "methods") continue;
    for (const Strings* lines : {&document.methods, &document.notes}) {
      for (const std::string& line : *lines) out << "<p>" << xml_text(line) << "</p>\n";
    }
  }
  out << rest;
}

}  // namespace cubench
