#include "answers/differences.hpp"

#include <cmath>
#include <map>

#include "answers/tokens.hpp"

namespace cubench {
namespace {

struct Line {
  std::string_view text;
  std::vector<Token> tokens;
};

// Lines with the same words, whatever their numbers, in order.
using LinesByShape = std::map<std::string, std::vector<Line>>;

bool holds_digit(const Token& token) {
  return token.text.find_first_of("0123456789") != std::string_view::npos;
}

LinesByShape lines_of(std::string_view output) {
  constexpr size_t kMostLines = 20'000;  // at each end, of an output that lists its data
  std::vector<std::string_view> texts;
  for (size_t start = 0, end = 0; start < output.size(); start = end + 1) {
    end = std::min(output.find('\n', start), output.size());
    if (const std::string_view text = trim(output.substr(start, end - start)); !text.empty())
      texts.push_back(text);
  }
  if (texts.size() > 2 * kMostLines) texts.erase(texts.begin() + kMostLines, texts.end() - kMostLines);
  LinesByShape lines;
  for (const std::string_view text : texts) {
    Line line{text, tokens_with_timings(text)};
    std::string shape;
    for (const Token& token : line.tokens) {
      const bool is_unit = &token != line.tokens.data() && (&token - 1)->is_timing;  // ms may have become us
      shape.append(token.is_timing || is_unit || holds_digit(token) ? "#" : token.text).append(" ");
    }
    lines[shape].push_back(std::move(line));
  }
  return lines;
}

bool agree(const Token& a, const Token& b) {
  constexpr double kRounding = 1e-4;
  if (a.text == b.text || (a.is_timing && b.is_timing)) return true;
  if (!a.is_number() || !b.is_number()) return !holds_digit(a) && !holds_digit(b);
  if (a.is_integer() && b.is_integer()) return false;
  const double last_digit = std::min(last_digit_of(a.text), last_digit_of(b.text));
  const double size = std::max({std::abs(a.value), std::abs(b.value), 1.0});
  return std::abs(a.value - b.value) <= std::max(kRounding * size, 1.5 * last_digit);
}

// The three lines have one shape.
bool differ(const Line& baseline, const Line* earlier, const Line& line) {
  for (size_t i = 0; i < baseline.tokens.size(); ++i) {
    const bool is_steady = earlier == nullptr || earlier->tokens[i].text == baseline.tokens[i].text;
    if (is_steady && !agree(baseline.tokens[i], line.tokens[i])) return true;
  }
  return false;
}

const Line* find_line(const LinesByShape& lines, const std::string& shape, size_t number) {
  const auto found = lines.find(shape);
  return found != lines.end() && number < found->second.size() ? &found->second[number] : nullptr;
}

// The first line of each shape that `others` lack, in the order printed. A line may come more or less often.
std::vector<std::string_view> lines_lacked_by(const LinesByShape& others, const LinesByShape& lines) {
  std::vector<std::string_view> lacked;
  for (const auto& [shape, alike] : lines) {
    if (!others.contains(shape)) lacked.push_back(alike[0].text);
  }
  std::ranges::sort(lacked, std::less(), [](std::string_view text) { return text.data(); });
  return lacked;
}

}  // namespace

std::vector<OutputDifference> differing_lines(std::string_view baseline,
                                              const std::optional<std::string>& earlier,
                                              std::string_view output) {
  constexpr size_t kMostDifferences = 3;
  if (baseline == output) return {};
  std::vector<OutputDifference> differences;
  const auto add = [&](std::string_view before, std::string_view after) {
    if (differences.size() < kMostDifferences)
      differences.push_back({valid_utf8(shortened(before, 120)), valid_utf8(shortened(after, 120))});
  };
  const LinesByShape wanted = lines_of(baseline);
  const LinesByShape repeated = earlier ? lines_of(*earlier) : LinesByShape{};
  const LinesByShape got = lines_of(output);
  for (const auto& [shape, alike] : wanted) {
    for (size_t i = 0; i < alike.size(); ++i) {
      const Line* line = find_line(got, shape, i);
      if (line == nullptr || !differ(alike[i], find_line(repeated, shape, i), *line)) continue;
      add(alike[i].text, line->text);
      break;
    }
  }
  // A baseline that prints other words in each run says nothing of those that a variant should print.
  if (earlier && !lines_lacked_by(repeated, wanted).empty()) return differences;
  std::vector<std::string_view> lost = lines_lacked_by(got, wanted);
  std::vector<std::string_view> gained = lines_lacked_by(wanted, got);
  lost.resize(std::max(lost.size(), gained.size()));
  gained.resize(lost.size());
  for (size_t i = 0; i < lost.size(); ++i) add(lost[i], gained[i]);
  return differences;
}

}  // namespace cubench
