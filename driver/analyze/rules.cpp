#include "analyze/rules.hpp"

#include <map>

#include "analyze/causes.hpp"
#include "analyze/replayed.hpp"
#include "base/error.hpp"
#include "base/units.hpp"

namespace cubench {
namespace {

Metric metric_of_rule(const std::string& rule, std::string_view name) {
  const std::optional<Metric> metric = Metric::named(name);
  if (metric && (*metric)->better != Better::neither) return *metric;
  Strings known;
  for (const MetricInfo& info : kMetrics) {
    if (info.better != Better::neither) known.emplace_back(info.name);
  }
  bad_input("--fail-on '{}': \"{}\" is not a metric{} (there are: {})", rule, name, did_you_mean(name, known),
            join(known, ", "));
}

double unit_factor(const Rule& rule, std::string_view unit) {
  static const std::map<std::string_view, double> sizes{{"", 1},         {"B", 1},        {"kB", 1e3},
                                                        {"KB", 1e3},     {"MB", 1e6},     {"GB", 1e9},
                                                        {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}};
  if (rule.metric->quantity == Quantity::duration) {
    if (const std::optional<Seconds> length = time_unit(unit)) return length->count();
  } else if (const auto size = sizes.find(unit); size != sizes.end()) {
    return size->second;
  }
  bad_input("--fail-on '{}': the limit needs a unit that fits {}, such as {}", rule.text, rule.metric->name,
            rule.metric->quantity == Quantity::duration ? "3% or 5ms" : "10%, +8 or 64");
}

}  // namespace

Rule parse_rule(const std::string& text) {
  Rule rule;
  rule.text = text;
  const size_t sign = text.rfind('>');
  if (sign == std::string::npos) {
    bad_input("--fail-on '{}': a rule is [PATTERN:]METRIC>LIMIT, such as 'time>3%'; quote it in a shell",
              text);
  }
  const size_t colon = text.rfind(':', sign);
  if (colon != std::string::npos) rule.pattern = trim(text.substr(0, colon));
  rule.metric = metric_of_rule(text, trim(std::string_view(text).substr(colon + 1, sign - colon - 1)));
  const std::string_view limit = trim(std::string_view(text).substr(sign + 1));
  if (rule.metric == "code") {
    if (limit != "identical" && limit != "rescheduled") {
      bad_input("--fail-on '{}': write code>identical or code>rescheduled", text);
    }
    rule.limit = code_distance(*from_name<Verdict>(limit));
    return rule;
  }
  if (rule.metric == "output") {
    if (limit != "identical" && limit != "close")
      bad_input("--fail-on '{}': write output>identical or output>close", text);
    rule.limit = *output_distance(*from_name<Verdict>(limit));
    return rule;
  }
  const size_t digits = std::min(limit.find_first_not_of("+0123456789."), limit.size());
  const std::optional<double> number = to_number(limit.substr(0, digits));
  const std::string_view unit = trim(limit.substr(digits));
  if (!number || unit.starts_with(',')) {
    bad_input("--fail-on '{}': \"{}\" is not a limit; write one such as 2.5%, +8 or 0", text, limit);
  }
  rule.kind = unit == "%"              ? Rule::Kind::relative
              : limit.starts_with('+') ? Rule::Kind::added
                                       : Rule::Kind::absolute;
  if (rule.metric->better == Better::more && (unit != "%" || *number >= 100)) {
    bad_input("--fail-on '{}': for {} the limit is a loss in percent, such as {}>10%", text,
              rule.metric->name, rule.metric->name);
  }
  rule.limit = *number * (unit == "%" ? 0.01 : unit_factor(rule, unit));
  return rule;
}

std::vector<Rule> parse_rules(const Strings& texts) {
  std::vector<Rule> rules;
  for (const std::string& text : texts) rules.push_back(parse_rule(text));
  return rules;
}

bool selects(const std::string& glob, const std::string& benchmark, const std::string& item) {
  if (glob_matches(glob, item) || glob_matches(glob, benchmark) ||
      glob_matches(glob, benchmark + "/" + item) || benchmark.starts_with(glob + "/")) {
    return true;
  }
  // As a table prints it.
  if (glob.starts_with(benchmark + ": ")) return selects(glob.substr(benchmark.size() + 2), benchmark, item);
  // A kernel goes by its name alone too, without scope, arguments or return type.
  return contains(item, "(") &&
         (glob_matches(glob + "(*", item) || glob_matches("void " + glob + "<*", item) ||
          glob_matches("*::" + glob + "(*", item) || glob_matches("*::" + glob + "<*(*", item));
}

Filters::Filters(const Strings& globs) {
  for (const std::string& glob : globs) {
    if (glob.starts_with('!')) {
      unwanted.push_back(glob.substr(1));
    } else {
      wanted.push_back(glob);
    }
  }
}

bool Filters::leaves_out(const std::string& benchmark, const std::string& item) const {
  return std::ranges::any_of(unwanted,
                             [&](const std::string& glob) { return selects(glob, benchmark, item); });
}

bool Filters::passes(const std::string& benchmark, const std::string& item) const {
  const auto matches = [&](const std::string& glob) { return selects(glob, benchmark, item); };
  return (wanted.empty() || std::ranges::any_of(wanted, matches)) && !leaves_out(benchmark, item);
}

}  // namespace cubench
