// Small operations on strings. None depends on the locale.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cubench {

using Strings = std::vector<std::string>;

std::string_view trim(std::string_view text);
// Leaves out empty pieces.
Strings split(std::string_view text, char separator);
// Keeps empty pieces.
Strings split_fields(std::string_view text, char separator);
std::string join(const Strings& pieces, std::string_view separator);
std::string replace_all(std::string text, std::string_view from, std::string_view to);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

template <class Values, class Value>
bool has(const Values& values, const Value& value) {
  return std::find(values.begin(), values.end(), value) != values.end();
}

inline void append(Strings& to, const Strings& more) {
  to.insert(to.end(), more.begin(), more.end());
}

inline void append_new(Strings& to, const std::string& value) {
  if (!has(to, value)) to.push_back(value);
}

// Splits as a shell does, with quotes and backslashes, and expands nothing. An open quote is bad input.
Strings split_words(std::string_view text);
// The inverse of split_words, and safe to give to a shell.
std::string quote_words(const Strings& words);

// `*` and `?` match any characters, slashes too. Brackets are literal, because kernels' names hold them.
bool glob_matches(std::string_view glob, std::string_view text);

// The whole of `text` as a finite number.
std::optional<double> to_number(std::string_view text);

// Bytes that are not UTF-8 become U+FFFD.
std::string valid_utf8(std::string_view bytes);
// At most `bytes` long, cut between characters, with "..." at the cut.
std::string shortened(std::string_view text, size_t bytes);

// Likewise, but cut in the middle: a message often ends with what it is about.
std::string shortened_in_middle(std::string_view text, size_t bytes);

// "; did you mean X?" for the known word that `word` is a slip for, else "".
std::string did_you_mean(std::string_view word, const Strings& known);

// "1 case", "2 cases".
std::string counted(size_t count, std::string_view noun);

}  // namespace cubench
