#include "base/units.hpp"

#include <array>
#include <cmath>
#include <ctime>

#include "base/error.hpp"
#include "base/text.hpp"

namespace cubench {

std::optional<Seconds> time_unit(std::string_view name) {
  static constexpr std::array<std::pair<std::string_view, double>, 6> kUnits{{
      {" ns nsec nsecs nanosecond nanoseconds ", 1e-9},
      {" us \u00B5s \u03BCs usec usecs microsecond microseconds ", 1e-6},
      {" ms msec msecs millisecond milliseconds ", 1e-3},
      {" s sec secs second seconds ", 1},
      {" m min mins minute minutes ", 60},
      {" h hour hours ", 3600},
  }};
  std::string word(trim(name));
  for (char& c : word) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  if (word.empty() || contains(word, " ")) return std::nullopt;
  for (const auto& [names, seconds] : kUnits) {
    if (contains(names, " " + word + " ")) return Seconds(seconds);
  }
  return std::nullopt;
}

Seconds parse_duration(std::string_view text, std::string_view where) {
  constexpr double kLongest = 1e8;  // three years; keeps clocks from overflowing
  text = trim(text);
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<double> number = to_number(text.substr(0, digits));
  const std::optional<Seconds> unit = digits == text.size() ? Seconds(1) : time_unit(text.substr(digits));
  if (!number || !unit || *number <= 0 || *number * unit->count() > kLongest) {
    bad_input("{}: \"{}\" is not a duration; write one such as 500ms, 60s or 1.5m", where, text);
  }
  return *number * *unit;
}

double parse_percentage(std::string_view text, std::string_view where) {
  text = trim(text);
  const std::optional<double> number =
      text.ends_with('%') ? to_number(trim(text.substr(0, text.size() - 1))) : std::nullopt;
  if (!number || *number <= 0 || *number >= 100) {
    bad_input("{}: \"{}\" is not a percentage between 0 and 100; write one such as 1% or 0.5%", where, text);
  }
  return *number / 100;
}

std::string rough_duration(Seconds duration) {
  const double seconds = std::max(duration.count(), 1.0);
  if (seconds <= 120) return formatted("{:.0f}s", std::ceil(seconds));
  if (seconds <= 7200) return formatted("{:.0f}m", std::ceil(seconds / 60));
  return formatted("{:.0f}h", std::ceil(seconds / 3600));
}

std::string timestamp() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  gmtime_r(&now, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

}  // namespace cubench
