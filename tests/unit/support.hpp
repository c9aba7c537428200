// What the unit tests share.
#pragma once

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "base/files.hpp"

namespace cubench {

inline std::string fixture(const std::string& name) {
  return read_file(CUBENCH_TESTS "/fixtures/" + name);
}

// Matches a function that throws bad input whose message holds `text`.
MATCHER_P(Refuses, text, "") {  // NOLINT
  try {
    arg();
  } catch (const Error& error) {
    *result_listener << error.what();
    return error.status() == Exit::bad_input &&
           std::string_view(error.what()).find(text) != std::string_view::npos;
  }
  return false;
}

}  // namespace cubench
