#include "explain/facts.hpp"

#include <functional>

#include "analyze/causes.hpp"
#include "base/format.hpp"
#include "inspect/occupancy.hpp"
#include "report/escape.hpp"
#include "report/numbers.hpp"
#include "report/replay_wording.hpp"
#include "report/wording.hpp"

namespace cubench {
namespace {

std::string widths_text(const std::map<int, int>& widths) {
  Strings parts;
  for (const auto& [bits, count] : widths) parts.insert(parts.begin(), formatted("{} × {}-bit", count, bits));
  return parts.empty() ? "none" : join(parts, ", ");
}

// The opcodes whose counts differ most.
void add_mix(const Subject& subject, std::vector<Fact>& facts) {
  constexpr size_t kMostOpcodes = 12;
  std::map<std::string, std::array<int, 2>> counts;
  for (const auto& [opcode, uses] : subject.before().sass)
    counts[opcode.substr(0, opcode.find('.'))][0] += uses;
  for (const auto& [opcode, uses] : subject.after().sass)
    counts[opcode.substr(0, opcode.find('.'))][1] += uses;
  std::vector<std::pair<int, std::string>> ranked;
  for (const auto& [opcode, uses] : counts) {
    if (uses[0] != uses[1]) ranked.emplace_back(-std::abs(uses[0] - uses[1]), opcode);
  }
  std::sort(ranked.begin(), ranked.end());
  ranked.resize(std::min(ranked.size(), kMostOpcodes));
  for (const auto& [rank, opcode] : ranked) {
    facts.push_back({"  " + opcode, std::to_string(counts[opcode][0]), std::to_string(counts[opcode][1])});
  }
}

}  // namespace

std::vector<Fact> facts_of(const Subject& subject) {
  std::vector<Fact> facts;
  const auto add = [&](std::string label, const std::function<std::string(const Kernel&)>& read) {
    facts.push_back({std::move(label), read(subject.before()), read(subject.after())});
  };
  add("registers", [](const Kernel& kernel) { return std::to_string(kernel.registers); });
  add("stack", [](const Kernel& kernel) { return formatted("{} B", kernel.stack); });
  add("spill stores, loads",
      [](const Kernel& kernel) { return formatted("{} B, {} B", kernel.spill_stores, kernel.spill_loads); });
  add("shared memory", [](const Kernel& kernel) { return formatted("{} B", kernel.shared); });
  add("occupancy", [](const Kernel& kernel) {
    return occupancy(kernel) ? formatted("{:.0f}%", 100 * *occupancy(kernel)) : "unknown";
  });
  const bool disassembled = !subject.before().sass.empty() && !subject.after().sass.empty();
  for (const auto& [label, access] : {std::pair{"global loads", Access::global_load},
                                      {"global stores", Access::global_store},
                                      {"local loads", Access::local_load},
                                      {"local stores", Access::local_store}}) {
    add(label + std::string(disassembled ? "" : " (PTX)"), [&, kind = access](const Kernel& kernel) {
      return widths_text(access_widths(kernel, kind, disassembled));
    });
  }
  add("instructions", [](const Kernel& kernel) { return std::to_string(kernel.instructions); });
  if (disassembled) add_mix(subject, facts);
  return facts;
}

std::string side_by_side(const Subject& subject, const std::vector<Fact>& facts) {
  std::vector<Fact> lines{
      {"", printable(subject.name(subject.baseline)), printable(subject.name(subject.variant))}};
  lines.insert(lines.end(), facts.begin(), facts.end());
  std::array<size_t, 2> widths{};
  for (const Fact& line : lines) {
    for (size_t column = 0; column < widths.size(); ++column)
      widths[column] = std::max(widths[column], display_width(line[column]));
  }
  std::string text;
  for (const Fact& line : lines) {
    text += line[1] != line[2] && !line[0].empty() ? "* " : "  ";
    for (size_t column = 0; column < widths.size(); ++column) {
      text += line[column] + std::string(widths[column] + 2 - display_width(line[column]), ' ');
    }
    text += line[2] + "\n";
  }
  return text;
}

std::string output_lines(const Table& table, const std::string& benchmark, const Strings& cases,
                         const std::string& variant) {
  std::string text;
  for (const Row& row : table.rows) {
    const auto* check = row.metric == "output" ? row.reason<OutputCheck>() : nullptr;
    if (check == nullptr || row.benchmark != benchmark || row.variant != variant || !has(cases, row.item))
      continue;
    text += formatted("Output is {}: {}\n", name_of(row.verdict), note_text(row));
    for (const std::string& line : differing_values_text(*check)) text += "  " + line + "\n";
  }
  return text;
}

std::string time_lines(const Table& table, const std::string& benchmark, const Strings& cases,
                       const Strings& variants) {
  std::string text;
  for (const Row& row : table.rows) {
    if (row.metric != "time" || row.benchmark != benchmark || !has(cases, row.item) ||
        !has(variants, row.variant))
      continue;
    const std::string change = row.ratio ? change_text(*row.ratio, row.low, row.high) + " " : "";
    text += printable(formatted("{} under {}: {} {}{}", row.item, row.variant,
                                row.value ? value_text(row) : note_text(row), change, name_of(row.verdict))) +
            "\n";
  }
  return text;
}

}  // namespace cubench
