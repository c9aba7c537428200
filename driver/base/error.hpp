// What stops cubench. What a compiler or a benchmark does wrong is data, not an Error.
#pragma once

#include <stdexcept>
#include <string>

#include "base/format.hpp"

namespace cubench {

enum class Exit { fine = 0, regression = 1, bad_input = 2, unfinished = 3, interrupted = 130 };

// The message says what happened, where, and what to do next.
class Error : public std::runtime_error {
 public:
  Error(Exit status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] Exit status() const { return status_; }

 private:
  Exit status_;
};

template <class... Arguments>
[[noreturn]] void bad_input(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) {
  throw Error(Exit::bad_input, formatted(pattern, arguments...));
}

template <class... Arguments>
[[noreturn]] void cannot_finish(fmt::format_string<const Arguments&...> pattern,
                                const Arguments&... arguments) {
  throw Error(Exit::unfinished, formatted(pattern, arguments...));
}

}  // namespace cubench
