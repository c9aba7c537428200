#include <ostream>

#include "base/format.hpp"
#include "report/escape.hpp"
#include "report/formats.hpp"
#include "report/items.hpp"
#include "report/numbers.hpp"

namespace cubench {
namespace {

// A test fails exactly where the exit status is 1: a slower case fails only through a --fail-on rule.
struct Suite {
  std::string name;
  size_t tests = 0;
  size_t failures = 0;
  size_t skipped = 0;
  std::string body{};

  enum class Result { passed, failed, skipped };

  void add(std::string_view group, std::string_view test, Result result, const Strings& lines) {
    ++tests;
    failures += result == Result::failed ? 1 : 0;
    skipped += result == Result::skipped ? 1 : 0;
    Strings escaped;
    for (const std::string& line : lines) escaped.push_back(xml_text(line));
    const char* element = result == Result::failed    ? "failure"
                          : result == Result::skipped ? "skipped"
                                                      : "system-out";
    const std::string message = result == Result::passed ? "" : formatted(R"( message="{}")", escaped.at(0));
    body += formatted("<testcase classname=\"{0}\" name=\"{1}\"><{2}{3}>{4}</{2}></testcase>\n",
                      xml_text(group), xml_text(test), element, message, join(escaped, "\n"));
  }
};

std::string describe(const Row& row) {
  Strings parts{std::string(name_of(row.verdict)),
                row.value ? formatted("{} {}", row.metric->name, value_text(row)) : "",
                row.ratio ? change_text(*row.ratio, row.low, row.high) : "", note_text(row)};
  std::erase(parts, "");
  return join(parts, "; ");
}

std::vector<Suite> suites_of(const Report& report) {
  using enum Suite::Result;
  const Table& table = report.table;
  std::vector<Suite> suites;
  for (const std::string_view name : names_of(Section{})) suites.push_back({std::string(name)});
  for (const Item& item : items_of(table.rows)) {
    Suite& suite = suites[static_cast<size_t>(item.first().section())];
    for (const Variant& variant : table.variants) {
      const Row* row = item.lead(variant.name);
      if (row == nullptr) continue;
      suite.add(row->benchmark.empty() ? suite.name : suite.name + "." + row->benchmark,
                formatted("{} [{}]", row->item, row->variant),
                is_broken(*row)   ? failed
                : is_absent(*row) ? skipped
                                  : passed,
                {describe(*row)});
    }
  }
  for (const std::string& benchmark : table.unmeasured) {
    suites.back().add("runtime." + benchmark, benchmark, skipped, {"run time was not measured"});
  }
  Suite& gates = suites.emplace_back(Suite{"gates"});
  for (const Gate& gate : table.gates) {
    Strings lines{gate_title(gate)};
    append(lines, gate_lines(gate));
    gates.add("gates", gate.rule, gate.outcome == GateOutcome::passed ? passed : failed, lines);
  }
  if (report.hidden_failures > 0) {
    gates.add("gates", "outside the selection", failed,
              {counted(report.hidden_failures, "failed or wrong cell")});
  }
  std::erase_if(suites, [](const Suite& suite) { return suite.tests == 0; });
  return suites;
}

}  // namespace

void write_junit(std::ostream& out, const Report& report) {
  const std::vector<Suite> suites = suites_of(report);
  size_t tests = 0;
  size_t failures = 0;
  for (const Suite& suite : suites) {
    tests += suite.tests;
    failures += suite.failures;
  }
  Strings context;
  for (const Summary& summary : report.summaries) context.push_back(summary.text);
  std::erase(context, "");
  for (const std::string& warning : report.table.warnings) context.push_back("Warning: " + warning);
  append(context, report.table.notes);
  if (!report.table.how_to_measure.empty()) context.push_back(report.table.how_to_measure);
  append(context, methods_of(report.table));
  for (std::string& line : context) line = xml_text(line);

  out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      << formatted("<testsuites name=\"cubench\" tests=\"{}\" failures=\"{}\" errors=\"0\">\n", tests,
                   failures);
  for (const Suite& suite : suites) {
    out << formatted("<testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\">\n",
                     suite.name, suite.tests, suite.failures, suite.skipped)
        << suite.body << "<system-out>" << join(context, "\n") << "</system-out>\n</testsuite>\n";
  }
  out << "</testsuites>\n";
}

}  // namespace cubench
