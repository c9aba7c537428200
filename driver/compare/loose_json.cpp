#include "compare/loose_json.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace cubench {
namespace {

constexpr int kDeepest = 64;
constexpr size_t kNone = std::string_view::npos;

// The first object that opens as either tool's output does.
size_t find_results(std::string_view text, size_t from) {
  for (size_t at = text.find('{', from); at != kNone; at = text.find('{', at + 1)) {
    const std::string_view rest =
        text.substr(std::min(text.find_first_not_of(" \t\r\n", at + 1), text.size()));
    for (const char* key : {"\"context\"", "\"meta\"", "\"devices\"", "\"benchmarks\""}) {
      if (rest.starts_with(key)) return at;
    }
  }
  return kNone;
}

// The length of a word for a number that is not finite, or 0.
size_t non_finite(std::string_view text) {
  const size_t sign = text.starts_with('-') ? 1 : 0;
  for (const std::string_view word : {"NaN", "nan(ind)", "nan", "Infinity", "inf"}) {
    if (text.substr(sign).starts_with(word)) return sign + word.size();
  }
  return 0;
}

size_t closing_quote(std::string_view text, size_t at) {
  for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
  return at;
}

}  // namespace

bool holds_benchmark_json(std::string_view text) {
  return find_results(text, 0) != kNone;
}

std::string strict_json(std::string_view text, const std::string& where) {
  size_t start = find_results(text, 0);
  if (start == kNone) start = text.find('{');
  if (start == kNone) bad_input("{} holds no JSON", where);
  std::string json(std::ranges::count(text.substr(0, start), '\n'), '\n');
  json.reserve(text.size());
  size_t copied = start;
  size_t at = start;
  for (int depth = 0; at < text.size() && (depth > 0 || at == start); ++at) {
    const char c = text[at];
    if (c == '"') at = closing_quote(text, at);
    if (c == '}' || c == ']') --depth;
    if ((c == '{' || c == '[') && ++depth > kDeepest)
      bad_input("{} nests deeper than the limit of {}", where, kDeepest);
    if (c != '-' && c != 'N' && c != 'n' && c != 'I' && c != 'i') continue;
    if (const size_t length = non_finite(text.substr(at))) {
      json.append(text.substr(copied, at - copied)).append("null");
      copied = at + length;
      at = copied - 1;
    }
  }
  if (find_results(text, at) != kNone)
    bad_input("{} holds more than one set of results; give each a file of its own", where);
  json.append(text.substr(copied, at - copied));
  if (std::ranges::any_of(json, [](char c) { return (c & 0x80) != 0; })) return valid_utf8(json);
  return json;
}

}  // namespace cubench
