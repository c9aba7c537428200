#include "report/escape.hpp"

#include <utf8proc.h>

#include "base/format.hpp"

namespace cubench {
namespace {

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

bool is_unprintable(char32_t c) {
  const bool directional = (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
  return c < ' ' || (c >= 0x7F && c < 0xA0) || directional || c == 0xFFFE || c == 0xFFFF;
}

size_t width_of(char32_t c) {
  return utf8proc_charwidth(static_cast<utf8proc_int32_t>(c));
}

}  // namespace

char32_t take_character(std::string_view& text) {
  utf8proc_int32_t point = 0;
  const auto length =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &point);
  text.remove_prefix(std::max<utf8proc_ssize_t>(length, 1));
  return point;
}

std::string printable(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  const std::string valid = valid_utf8(text);
  std::string result;
  for (std::string_view rest = valid; !rest.empty();) {
    const std::string_view before = rest;
    const unsigned c = take_character(rest);
    if (c == '\n' || c == '\t') {
      result += ' ';
    } else if (is_unprintable(c)) {
      result += c < 0x100 ? formatted("\\x{:02x}", c) : formatted("\\u{:04x}", c);
    } else {
      result += before.substr(0, before.size() - rest.size());
    }
  }
  return result;
}

std::string csv_field(std::string_view text) {
  std::string field = printable(text);
  // A spreadsheet would run it as a formula.
  if (trim(field).find_first_of("=+-@") == 0) field.insert(0, "'");
  if (field.find_first_of("\",;") == std::string::npos) return field;
  return '"' + replace_all(field, "\"", "\"\"") + '"';
}

std::string xml_text(std::string_view text) {
  std::string result = replace_all(printable(text), "&", "&amp;");
  for (const auto& [from, to] : {std::pair{"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}}) {
    result = replace_all(std::move(result), from, to);
  }
  return result;
}

std::string markdown_text(std::string_view text) {
  const std::string plain = printable(text);
  std::string result;
  for (size_t i = 0; i < plain.size(); ++i) {
    const char c = plain[i];
    if (c == '<' || c == '>' || c == '&') {
      result += xml_text({&c, 1});
      continue;
    }
    // An underscore inside a word is no emphasis, and brackets are a link only before a parenthesis.
    const auto in_word = [&](size_t at) { return at < plain.size() && std::isalnum(plain[at] & 0xFF) != 0; };
    const bool special = contains("\\`*|~$#", {&c, 1}) || (c == '_' && !(in_word(i - 1) && in_word(i + 1))) ||
                         (c == '(' && i > 0 && plain[i - 1] == ']') || (c == '[' && i == 0);
    if (special) result += '\\';
    result += c;
    if (c == '@') result += "&#8203;";  // or a pull request would notify whoever has that name
  }
  return result;
}

size_t display_width(std::string_view text) {
  if (is_plain_ascii(text)) return text.size();
  size_t width = 0;
  while (!text.empty()) width += width_of(take_character(text));
  return width;
}

Strings wrapped(std::string_view text, size_t width) {
  Strings lines;
  while (!text.empty()) {
    size_t end = 0;
    size_t space = 0;
    size_t used = 0;
    bool in_interval = false;
    for (std::string_view rest = text; !rest.empty(); end = text.size() - rest.size()) {
      const char32_t c = take_character(rest);
      in_interval = c == '[' || (in_interval && c != ']');
      const bool after_number = end > 0 && std::isdigit(text[end - 1] & 0xFF) != 0;
      if (c == ' ' && !in_interval && !rest.starts_with('[') && !after_number) space = end;
      used += width_of(c);
      if (used > width && end > 0) break;
    }
    if (end < text.size() && space > 0) end = space;
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
  }
  return lines;
}

}  // namespace cubench
