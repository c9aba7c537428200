// Splits a line of a program's output into words and numbers, and marks the numbers that are times or rates.
#pragma once

#include "base/text.hpp"

namespace cubench {

struct Token {
  enum class Kind { word, number, symbol };

  Kind kind;
  std::string_view text;   // as printed
  std::string lower{};     // of a word
  double value = 0;        // of a number
  bool is_timing = false;  // a time or a rate, or a nan or inf in the place of one

  [[nodiscard]] bool is_number() const { return kind == Kind::number; }
  [[nodiscard]] bool is_integer() const {
    return is_number() && text.find_first_of(".eE") == std::string_view::npos;
  }
  // Whether it is one of `words`, which are in lower case with a space before and after each.
  [[nodiscard]] bool is_among(std::string_view words) const;
};

// Digits inside a name or a hexadecimal checksum are no number. The tokens point into `text`.
std::vector<Token> tokens_of(std::string_view text);
std::vector<Token> tokens_with_timings(std::string_view line);

// The worth of the number's last digit: 0.01 for 1.25, and 10 for 1.25e3.
double last_digit_of(std::string_view number);

}  // namespace cubench
