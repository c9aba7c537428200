// --fail-on rules. docs/ci.md describes them.
#pragma once

#include "model/table.hpp"

namespace cubench {

// [PATTERN:]METRIC>LIMIT. A limit of 3% is relative to the baseline, +8 is added to it, and 0 stands alone.
struct Rule {
  enum class Kind { relative, added, absolute };

  std::string text;
  std::string pattern;  // "" for every item
  std::string metric;
  Kind kind = Kind::absolute;
  double limit = 0;  // in the metric's base unit; 0.03 for 3%
};

Section section_of(const std::string& metric);

Rule parse_rule(const std::string& text);
std::vector<Rule> parse_rules(const Strings& texts);

// Whether `glob` matches the item, the benchmark, or BENCHMARK/ITEM.
bool selects(const std::string& glob, const std::string& benchmark, const std::string& item);

// One row of the rule's metric against the baseline's row, which is null if the baseline has none.
GateOutcome judge(const Rule& rule, const Row& row, const Row* baseline);

std::vector<Gate> apply_rules(const std::vector<Rule>& rules, const Table& table);

}  // namespace cubench
