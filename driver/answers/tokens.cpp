#include "answers/tokens.hpp"

#include <cmath>
#include <utility>

#include "base/units.hpp"

namespace cubench {
namespace {

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_in_word(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

size_t word_length(std::string_view text) {
  return std::ranges::find_if_not(text, is_in_word) - text.begin();
}

// Of the number that `text` starts with; 0 if it starts with none.
size_t number_length(std::string_view text) {
  const auto after_digits = [&](size_t from) {
    return std::min(text.find_first_not_of("0123456789", from), text.size());
  };
  const auto has_digit_at = [&](size_t at) { return at < text.size() && is_digit(text[at]); };
  const size_t start = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  size_t end = after_digits(start);
  const bool has_point = text.substr(end).starts_with('.') && has_digit_at(end + 1);
  if (has_point) end = after_digits(end + 1);
  if (end == start) return 0;
  // Without a point or a sign, 12e5 may as well be a checksum.
  if (text.substr(end).starts_with('e') || text.substr(end).starts_with('E')) {
    const bool has_sign = text.substr(end + 1).starts_with('-') || text.substr(end + 1).starts_with('+');
    const size_t digits = end + (has_sign ? 2 : 1);
    if (has_digit_at(digits) && (has_point || has_sign)) return after_digits(digits);
  }
  // Letters after it are a unit, as in 12ms, unless they make it 3fa or 0x1f or 64x64.
  const std::string_view letters = text.substr(end, word_length(text.substr(end)));
  const bool is_unit = std::ranges::none_of(letters, is_digit) &&
                       letters.find_first_not_of("abcdefABCDEF") != std::string_view::npos;
  const bool is_hexadecimal = text.substr(start).starts_with("0x");
  return letters.empty() || has_point || (is_unit && !is_hexadecimal) ? end : 0;
}

bool is_unit_of_time(const Token& token) {
  // Programs print these for metres, heights and least values more often than for minutes and hours.
  if (token.kind != Token::Kind::word || token.is_among(" m h min ")) return false;
  return time_unit(token.text) || token.is_among(" cycles clocks ticks ");
}

// Whether the tokens from `at` on spell a unit of time or of speed.
bool starts_timing_unit(const std::vector<Token>& tokens, size_t at) {
  if (at < tokens.size() && (tokens[at].text == "(" || tokens[at].text == "[")) ++at;
  if (at >= tokens.size() || tokens[at].kind != Token::Kind::word) return false;
  const std::string& word = tokens[at].lower;
  const bool is_per_time = at + 2 < tokens.size() &&
                           (tokens[at + 1].text == "/" || tokens[at + 1].lower == "per") &&
                           is_unit_of_time(tokens[at + 2]);
  // 2.5x is a speed-up; 16 x 16 is a size.
  const bool is_factor = word == "x" && at > 0 && tokens[at - 1].is_number() &&
                         !tokens[at - 1].is_integer() &&
                         (at + 1 == tokens.size() || !tokens[at + 1].is_number());
  return is_per_time || is_unit_of_time(tokens[at]) || is_factor || word.ends_with("hz") ||
         word.ends_with("flops") ||
         tokens[at].is_among(" fps gbps mbps gops mops tops mips gups mlups gcups mteps gteps ");
}

bool speaks_of_time(const std::vector<Token>& tokens, size_t at) {
  const std::string& word = tokens[at].lower;
  const bool is_unit_in_heading =
      (at == 0 || !tokens[at - 1].is_number()) && word.size() > 1 && starts_timing_unit(tokens, at);
  return is_unit_in_heading || word.ends_with("time") || word.ends_with("_ms") || word.ends_with("_us") ||
         tokens[at].is_among(
             " timing elapsed took duration latency throughput bandwidth speedup speed performance ");
}

}  // namespace

bool Token::is_among(std::string_view words) const {
  for (size_t at = lower.empty() ? std::string_view::npos : words.find(lower); at != std::string_view::npos;
       at = words.find(lower, at + 1)) {
    if (words[at - 1] == ' ' && words[at + lower.size()] == ' ') return true;
  }
  return false;
}

std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    const bool is_joined =
        at > 0 && is_in_word(text[at - 1]) && !is_digit(rest[0]);  // as the dash of gcc-12 is
    if (std::isspace(static_cast<unsigned char>(rest[0])) != 0) {
      ++at;
      continue;
    }
    if (const size_t length = is_joined ? 0 : number_length(rest)) {
      tokens.push_back({Token::Kind::number, rest.substr(0, length)});
      tokens.back().value = to_number(tokens.back().text).value_or(HUGE_VAL);
    } else if (is_in_word(rest[0])) {
      tokens.push_back({Token::Kind::word, rest.substr(0, word_length(rest))});
      for (const char c : tokens.back().text)
        tokens.back().lower += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    } else {
      tokens.push_back({Token::Kind::symbol, rest.substr(0, 1)});
    }
    at += tokens.back().text.size();
  }
  return tokens;
}

// A number is a timing if its unit says so, or if it is the first after a word such as "elapsed".
std::vector<Token> tokens_with_timings(std::string_view line) {
  std::vector<Token> tokens = tokens_of(line);
  bool is_announced = false;
  for (size_t i = 0; i < tokens.size(); ++i) {
    Token& token = tokens[i];
    if (token.is_number() || token.is_among(" nan inf ")) {
      const auto has_colon_and_number = [&](size_t colon, size_t number) {
        return std::max(colon, number) < tokens.size() && tokens[colon].text == ":" &&
               tokens[number].is_integer();
      };
      const bool is_clock = token.is_integer() && (has_colon_and_number(i + 1, i + 2) ||
                                                   (i > 1 && has_colon_and_number(i - 1, i - 2)));
      // As in GDOF/s=0.5
      const bool follows_rate = i > 2 && tokens[i - 3].text == "/" && is_unit_of_time(tokens[i - 2]) &&
                                contains("=:", tokens[i - 1].text);
      token.is_timing =
          std::exchange(is_announced, false) || is_clock || follows_rate || starts_timing_unit(tokens, i + 1);
    } else if (token.text == "," || token.text == ";") {
      is_announced = false;
    } else if (token.kind == Token::Kind::word && speaks_of_time(tokens, i)) {
      const bool is_unit_of_last = i > 1 && tokens[i - 2].is_timing;
      is_announced = !is_unit_of_last;
    }
  }
  return tokens;
}

double last_digit_of(std::string_view number) {
  const size_t exponent = std::min(number.find_first_of("eE"), number.size());
  const size_t point = std::min(number.find('.'), exponent);
  const double decimals = point < exponent ? static_cast<double>(exponent - point - 1) : 0;
  return std::pow(10.0,
                  to_number(number.substr(std::min(exponent + 1, number.size()))).value_or(0) - decimals);
}

}  // namespace cubench
