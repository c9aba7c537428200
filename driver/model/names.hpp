// The words for closed sets, as they appear in files and reports.
#pragma once

#include <optional>
#include <string_view>

namespace cubench {

// An enum takes part by declaring `names_of(Enum)`, which gives its words in order.
template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(value)[static_cast<size_t>(value)];
}

template <class Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  const auto names = names_of(Enum{});
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace cubench
