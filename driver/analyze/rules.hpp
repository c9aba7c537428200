// Reads --fail-on rules and the globs that they share with --filter. docs/ci.md describes them.
#pragma once

#include "base/text.hpp"
#include "model/metric.hpp"

namespace cubench {

// [PATTERN:]METRIC>LIMIT. A limit of 3% is relative to the baseline, +8 is added to it, and 0 stands alone.
struct Rule {
  enum class Kind { relative, added, absolute };

  std::string text;
  std::string pattern;  // "" for every item
  Metric metric = "time";
  Kind kind = Kind::absolute;
  double limit = 0;  // in the metric's base unit; 0.03 for 3%; for `code`, a code_distance
};

Rule parse_rule(const std::string& text);
std::vector<Rule> parse_rules(const Strings& texts);

// Whether `glob` matches the item, the benchmark, or BENCHMARK/ITEM.
bool selects(const std::string& glob, const std::string& benchmark, const std::string& item);

// The globs of --filter. One that begins with ! leaves out what it matches.
struct Filters {
  explicit Filters(const Strings& globs);

  [[nodiscard]] bool leaves_out(const std::string& benchmark, const std::string& item) const;
  // No wanted glob means that everything is wanted.
  [[nodiscard]] bool passes(const std::string& benchmark, const std::string& item) const;

  Strings wanted;
  Strings unwanted;  // without the !
};

}  // namespace cubench
