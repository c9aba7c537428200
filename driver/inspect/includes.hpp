// Finds the files that a source names, without running a preprocessor. Every branch of an #if counts.
#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

namespace cubench {

struct Include {
  std::string name;
  bool is_quoted = false;  // else in angle brackets
  bool is_tested = false;  // named by __has_include, so it need not exist
};

std::vector<Include> includes_in(std::string_view text);

// Where the preprocessor would find it: beside `includer` if it is quoted, else in one of `folders`.
std::optional<Path> find_include(const Include& include, const Path& includer,
                                 const std::vector<Path>& folders = {});

// The text of `source`, and of all that it includes from beside it or from `folders`.
Strings texts_included_by(const Path& source, const std::vector<Path>& folders);

}  // namespace cubench
