#include "analyze/gates.hpp"

#include "base/error.hpp"

namespace cubench {
namespace {

const Strings& metrics() {
  static const Strings names = split(
      "time bandwidth bus_bandwidth flops cpu_time wall_time peak_memory binary_size phase.front_end "
      "phase.ptxas phase.host phase.link code registers stack spill_stores spill_loads shared instructions "
      "occupancy",
      ' ');
  return names;
}

bool more_is_better(const std::string& metric) {
  return metric.ends_with("bandwidth") || metric == "flops" || metric == "occupancy";
}

bool is_duration(const std::string& metric) {
  return metric.ends_with("time") || metric.starts_with("phase.");
}

// Whether its rows carry intervals, so that only evidence can trip or pass a rule.
bool is_tested(const std::string& metric) {
  return metric.ends_with("time") || metric.ends_with("bandwidth") || metric == "flops";
}

double unit_factor(const Rule& rule, std::string_view unit) {
  static const std::map<std::string_view, double> sizes{{"", 1},         {"B", 1},        {"kB", 1e3},
                                                        {"KB", 1e3},     {"MB", 1e6},     {"GB", 1e9},
                                                        {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}};
  if (is_duration(rule.metric)) {
    if (const std::optional<Seconds> length = time_unit(unit)) return length->count();
  } else if (const auto size = sizes.find(unit); size != sizes.end()) {
    return size->second;
  }
  bad_input("--fail-on '{}': the limit needs a unit that fits {}, such as {}", rule.text, rule.metric,
            is_duration(rule.metric) ? "3% or 5ms" : "10%, +8 or 64");
}

// The ratio to the baseline beyond which the rule trips, counted so that more is worse.
std::optional<double> ratio_limit(const Rule& rule, double baseline) {
  if (rule.kind == Rule::Kind::relative)
    return more_is_better(rule.metric) ? 1 / (1 - rule.limit) : 1 + rule.limit;
  if (baseline <= 0) return std::nullopt;
  return std::max(1.0, (rule.kind == Rule::Kind::added ? baseline + rule.limit : rule.limit) / baseline);
}

GateOutcome judge_by_interval(const Rule& rule, const Row& row, double baseline) {
  const std::optional<double> limit = ratio_limit(rule, baseline);
  if (!limit || !row.low || !row.high) return GateOutcome::unchecked;
  const bool inverted = more_is_better(rule.metric);
  if ((inverted ? 1 / *row.high : *row.low) > *limit) return GateOutcome::tripped;
  return (inverted ? 1 / *row.low : *row.high) <= *limit ? GateOutcome::passed : GateOutcome::unchecked;
}

bool exceeds(const Rule& rule, double value, double baseline) {
  constexpr double kRounding = 1 + 1e-12;
  if (more_is_better(rule.metric)) return value * kRounding < baseline * (1 - rule.limit);
  if (rule.kind == Rule::Kind::relative) return value > baseline * (1 + rule.limit) * kRounding;
  return value > (rule.kind == Rule::Kind::added ? baseline + rule.limit : std::max(baseline, rule.limit));
}

std::string reason(const Row& row, const Row* baseline, GateOutcome outcome) {
  std::string text = formatted("{} {} under {}{}: ", row.benchmark, row.item, row.variant,
                               outcome == GateOutcome::unchecked ? " is not checked" : "");
  if (row.low && row.high) {
    text += formatted("{} {:+.1f}% [{:+.1f}, {:+.1f}]", row.metric, 100 * (row.ratio.value_or(1) - 1),
                      100 * (*row.low - 1), 100 * (*row.high - 1));
    return outcome == GateOutcome::unchecked ? text + " straddles the limit" : text;
  }
  if (outcome == GateOutcome::unchecked) {
    return text + (!row.note.empty()     ? row.note
                   : baseline == nullptr ? "the baseline has no figure"
                                         : "too few rounds");
  }
  if (!row.value) return text + std::string(name_of(row.verdict));
  const std::string before =
      baseline != nullptr && baseline->value ? formatted("{:g}", *baseline->value) : "none";
  return text + std::string(trim(formatted("{} {} → {:g} {}", row.metric, before, *row.value, row.unit)));
}

// Takes in one item's rows, which all have the rule's section.
void apply_to_item(const Rule& rule, const Table& table, const std::vector<const Row*>& rows, Gate& gate,
                   bool& matched) {
  const auto is_metric = [&](const Row* row) { return row->metric == rule.metric; };
  const bool lacking =
      std::none_of(rows.begin(), rows.end(), [](const Row* row) { return row->value.has_value(); });
  if (!lacking && std::none_of(rows.begin(), rows.end(), is_metric)) return;
  const auto row_of = [&](const std::string& variant) {
    const Row* any = nullptr;
    for (const Row* row : rows) {
      if (row->variant == variant && (any == nullptr || is_metric(row))) any = row;
    }
    return any;
  };
  const Row* baseline = row_of(table.baseline);
  if (baseline != nullptr && !is_metric(baseline)) baseline = nullptr;
  for (const Variant& variant : table.variants) {
    const Row* row = row_of(variant.name);
    if (row == nullptr || (variant.name == table.baseline && table.variants.size() > 1)) continue;
    matched = true;
    const GateOutcome outcome =
        is_metric(row) ? judge(rule, *row, row == baseline ? nullptr : baseline) : GateOutcome::unchecked;
    if (outcome == GateOutcome::passed) continue;
    gate.reasons.push_back(reason(*row, row == baseline ? nullptr : baseline, outcome));
    if (gate.outcome != GateOutcome::tripped) gate.outcome = outcome;
  }
}

Gate apply_rule(const Rule& rule, const Table& table) {
  Gate gate{rule.text, GateOutcome::passed, {}};
  const auto cannot_check = [&](std::string why) {
    gate.reasons.push_back(std::move(why));
    if (gate.outcome == GateOutcome::passed) gate.outcome = GateOutcome::unchecked;
  };
  const Section section = section_of(rule.metric);
  bool matched = false;
  for (size_t start = 0, end = 0; start < table.rows.size(); start = end) {
    const Row& first = table.rows[start];
    std::vector<const Row*> rows;
    for (; end < table.rows.size(); ++end) {
      const Row& row = table.rows[end];
      if (row.section != first.section || row.item != first.item || row.benchmark != first.benchmark) break;
      rows.push_back(&row);
    }
    const bool chosen =
        rule.pattern.empty() ? !first.secondary : selects(rule.pattern, first.benchmark, first.item);
    if (first.section == section && chosen) apply_to_item(rule, table, rows, gate, matched);
  }
  for (const std::string& benchmark : table.unmeasured) {
    if (section == Section::runtime && (rule.pattern.empty() || !matched || contains(rule.pattern, "*"))) {
      cannot_check(benchmark + " was not measured");
    }
  }
  if (!matched && gate.reasons.empty()) cannot_check("no row has this metric and matches the pattern");
  return gate;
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
  rule.metric = trim(std::string_view(text).substr(colon + 1, sign - colon - 1));
  if (!has(metrics(), rule.metric)) {
    bad_input("--fail-on '{}': \"{}\" is not a metric{} (there are: {})", text, rule.metric,
              did_you_mean(rule.metric, metrics()), join(metrics(), ", "));
  }
  const std::string_view limit = trim(std::string_view(text).substr(sign + 1));
  if (rule.metric == "code") {
    if (limit != "identical" && limit != "rescheduled") {
      bad_input("--fail-on '{}': write code>identical or code>rescheduled", text);
    }
    rule.limit = limit == "identical" ? 0 : 1;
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
  if (more_is_better(rule.metric) && (unit != "%" || *number >= 100)) {
    bad_input("--fail-on '{}': for {} the limit is a loss in percent, such as {}>10%", text, rule.metric,
              rule.metric);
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
      glob_matches(glob, benchmark + "/" + item)) {
    return true;
  }
  // As a table prints it.
  if (glob.starts_with(benchmark + ": ")) return selects(glob.substr(benchmark.size() + 2), benchmark, item);
  // A kernel goes by its name alone too, without scope, arguments or return type.
  return contains(item, "(") &&
         (glob_matches(glob + "(*", item) || glob_matches("void " + glob + "<*", item) ||
          glob_matches("*::" + glob + "(*", item) || glob_matches("*::" + glob + "<*(*", item));
}

GateOutcome judge(const Rule& rule, const Row& row, const Row* baseline) {
  const auto tripped_if = [](bool worse) { return worse ? GateOutcome::tripped : GateOutcome::passed; };
  if (rule.metric == "code") {
    if (row.verdict < Verdict::identical) return GateOutcome::unchecked;
    return tripped_if(static_cast<int>(row.verdict) - static_cast<int>(Verdict::identical) > rule.limit);
  }
  if (!row.value) return GateOutcome::unchecked;
  if (baseline == nullptr || !baseline->value) {
    const bool stands_alone = rule.kind == Rule::Kind::absolute && !is_tested(rule.metric);
    return stands_alone ? tripped_if(*row.value > rule.limit) : GateOutcome::unchecked;
  }
  if (is_tested(rule.metric)) return judge_by_interval(rule, row, *baseline->value);
  return tripped_if(exceeds(rule, *row.value, *baseline->value));
}

std::vector<Gate> apply_rules(const std::vector<Rule>& rules, const Table& table) {
  std::vector<Gate> gates;
  gates.reserve(rules.size());
  for (const Rule& rule : rules) gates.push_back(apply_rule(rule, table));
  return gates;
}

Section section_of(const std::string& metric) {
  const auto position = std::find(metrics().begin(), metrics().end(), metric) - metrics().begin();
  return position < 4 ? Section::runtime : position < 12 ? Section::compile : Section::code;
}

}  // namespace cubench
