// fmt's formatting, compiled once, so that the driver needs no shared libfmt and builds quickly.
#pragma once

#include <fmt/core.h>

#include <string>

namespace cubench {

std::string formatted_from(fmt::string_view pattern, fmt::format_args arguments);

template <class... Arguments>
std::string formatted(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) {
#if FMT_VERSION >= 100000
  return formatted_from(pattern.get(), fmt::make_format_args(arguments...));
#else
  return formatted_from(pattern, fmt::make_format_args(arguments...));
#endif
}

}  // namespace cubench
