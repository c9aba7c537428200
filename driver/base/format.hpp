// fmt's formatting, compiled once, so that the driver needs no shared libfmt and builds quickly.
#pragma once

#include <fmt/core.h>

#include <string>

namespace cubench {

std::string formatted_from(fmt::string_view pattern, fmt::format_args arguments);

template <class... Arguments>
std::string formatted(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) {
  return formatted_from(pattern, fmt::make_format_args(arguments...));
}

}  // namespace cubench
