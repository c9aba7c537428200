#include "answers/program_output.hpp"

#include "answers/statements.hpp"
#include "answers/tokens.hpp"
#include "base/diagnosis.hpp"
#include "base/format.hpp"
#include "base/pattern.hpp"
#include "stats/describe.hpp"

namespace cubench {
namespace {

std::string line_holding(std::string_view text, const std::string& part) {
  const size_t at = text.find(part);
  const size_t start = text.rfind('\n', at) + 1;
  return shortened(trim(text.substr(start, text.find('\n', at) - start)), 200);
}

// The first line that has one of the usual words for a wrong answer.
std::optional<std::string> usual_failure(const std::string& output) {
  static const Pattern candidate("(?i)fail|not pass");
  // "0 FAILED" and "failed: 0" are counts; "test 0 FAILED" is not.
  static const Pattern none(
      R"((?i)(^|[,:;|(\]]|passed|\bwith)\s*(0|no) +(\w+ +)?fail\w*|fail\w* *[:=] *0(?![.\w])|PASS(ED)? ?/ ?FAIL(ED)?)");
  static const Pattern failure(
      R"(\bFAIL(S|ED|URE)?\b|\bNOT PASS|(?i:(^|[:=.]) *fail(ed|ure)?[.! ]*$|(test|verification|validation|check|result|comparison)s?[ :=.\d]+(has +)?fail(ed|ure)?\b))");
  for (size_t start = 0, end = 0; start < output.size(); start = end + 1) {
    end = std::min(output.find('\n', start), output.size());
    const std::string_view line = std::string_view(output).substr(start, end - start);
    if (candidate.found_in(line) && failure.found_in(none.replace(line, "")))
      return shortened(trim(line), 200);
  }
  return std::nullopt;
}

// Numbers with commas, written as C writes them. 1,234 could be either, and becomes 1..234, which is no
// number.
std::string with_decimal_points(std::string text) {
  static const std::vector<std::pair<Pattern, std::string>> forms = [] {
    const auto alone = [](const std::string& number) {
      return Pattern(R"((?<![\d.,]))" + number + R"((?![.,]?\d))");
    };
    const std::string groups = R"((\d{3})(?:%(\d{3}))?(?:%(\d{3}))?)";
    return std::vector<std::pair<Pattern, std::string>>{
        {alone(R"(([1-9]\d{0,2}),(\d{3}))"), "$1..$2"},
        {alone(R"(([1-9]\d{0,2}),)" + replace_all(groups, "%", ",") + R"((\.\d+)?)"), "$1$2$3$4$5"},
        {alone(R"(([1-9]\d{0,2})\.)" + replace_all(groups, "%", "\\.") + R"(,(\d+))"), "$1$2$3$4.$5"},
        {alone(R"((\d+),(\d+))"), "$1.$2"}};
  }();
  if (!contains(text, ",")) return text;
  for (const auto& [form, plain] : forms) text = form.replace(text, plain);
  return text;
}

}  // namespace

std::string plain_text(std::string_view output) {
  return replace_all(without_colour(output), "\r\n", "\n");
}

Checked check_output(const Benchmark& benchmark, std::string_view raw) {
  const std::string output = plain_text(raw);
  std::optional<std::string> failure;
  if (!benchmark.fail) {
    failure = usual_failure(output);
  } else if (const auto match =
                 benchmark.fail->empty() ? std::nullopt : Pattern(*benchmark.fail).find(output)) {
    failure = line_holding(output, (*match)[0]);
  }
  if (failure) return {"it printed: " + *failure, false, true};
  if (benchmark.pass.empty())
    return {"", !benchmark.fail.value_or("").empty() || vouch(statements_in(output))};
  if (Pattern(benchmark.pass).found_in(output)) return {"", true};
  return {formatted("its output does not match pass = '{}'", benchmark.pass), false};
}

std::vector<CaseResult> own_times(const Benchmark& benchmark, std::string_view raw) {
  const auto failed = [](const std::string& why) {
    return std::vector{without_time(kProcessCase, Status::failed, why)};
  };
  const Pattern pattern(benchmark.time);
  const std::optional<size_t> name_group = pattern.named_group("case");
  // A pattern without a comma would take the 5 of "12,5 ms". One with a comma knows what they mean.
  const std::string output =
      contains(benchmark.time, ",") ? plain_text(raw) : with_decimal_points(plain_text(raw));
  Strings names;
  std::map<std::string, Sample> times;
  std::map<std::string, Seconds> resolutions;
  for (Strings& match : pattern.find_all(output)) {
    const std::string name = name_group ? valid_utf8(trim(match[*name_group])) : "time";
    if (name_group) match.erase(match.begin() + static_cast<std::ptrdiff_t>(*name_group));
    const std::string text = with_decimal_points(std::string(trim(match.at(1))));
    const std::string unit_name = benchmark.time_unit.empty() ? match.at(2) : benchmark.time_unit;
    const std::optional<double> number = to_number(text);
    const std::optional<Seconds> unit = time_unit(unit_name);
    if (contains(text, "..")) {
      return failed(
          formatted("the comma in \"{}\" may mark thousands or decimals; set env = {{ LC_ALL = \"C\" }}",
                    replace_all(text, "..", ",")));
    }
    // The 3 of 1e-3 is not the time.
    if (!number || *number < 0 ||
        (match[0].starts_with(match[1]) && Pattern(R"([\d.][eE][-+]?\Q)" + match[0]).found_in(output))) {
      return failed(formatted("the time pattern takes \"{}\" from \"{}\", which is not the number", text,
                              line_holding(output, match[0])));
    }
    if (!unit) return failed(formatted("\"{}\" is not a unit of time", unit_name));
    if (!times.contains(name)) names.push_back(name);
    times[name].push_back(*number * unit->count());
    const Seconds resolution = *unit * last_digit_of(text);
    resolutions[name] = times[name].size() == 1 ? resolution : std::min(resolutions[name], resolution);
  }
  if (names.empty()) return failed(formatted("its output does not match time = '{}'", benchmark.time));
  std::vector<CaseResult> results;
  for (const std::string& name : names) {
    const bool timed = mean(times[name]) > 0;
    CaseResult& result = results.emplace_back(
        without_time(name, timed ? Status::ok : Status::skipped,
                     timed ? "" : "it prints a time of 0; it needs more digits or more work"));
    result.timer = "program";
    result.resolution = resolutions[name];
    result.time = Seconds(mean(times[name]));
  }
  return results;
}

std::string chosen_output(const Benchmark& benchmark, std::string_view output) {
  std::string chosen;
  for (const Strings& match : Pattern(benchmark.compare).find_all(plain_text(output))) {
    chosen += join({match.begin() + (match.size() > 1 ? 1 : 0), match.end()}, " ") + "\n";
  }
  return chosen;
}

std::string output_difference(std::string_view baseline, std::string_view output, double tolerance) {
  if (baseline == output) return "";
  if (baseline.find('\0') != std::string_view::npos) return "its output's bytes differ from the baseline's";
  const std::vector<Token> want = tokens_of(baseline);
  const std::vector<Token> got = tokens_of(output);
  for (size_t i = 0; i < std::min(want.size(), got.size()); ++i) {
    const Token& a = want[i];
    const Token& b = got[i];
    // A double cannot tell long checksums apart.
    const bool comparable =
        a.is_number() && b.is_number() && (tolerance > 0 || std::max(a.text.size(), b.text.size()) < 16);
    if (a.text == b.text || (comparable && std::abs(a.value - b.value) <=
                                               tolerance * std::max(std::abs(a.value), std::abs(b.value))))
      continue;
    return formatted("its output has {} where the baseline's has {}", shortened(b.text, 60),
                     shortened(a.text, 60));
  }
  return want.size() == got.size()
             ? ""
             : formatted("its output has {} values, and the baseline's {}", got.size(), want.size());
}

}  // namespace cubench
