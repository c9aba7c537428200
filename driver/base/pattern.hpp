// Perl-style regular expressions. ^ and $ match at each line; a dot does not match a line's end.
#pragma once

#include <memory>

#include "base/text.hpp"

namespace cubench {

class Pattern {
 public:
  // A malformed expression is bad input; `where` starts the message.
  explicit Pattern(const std::string& expression, std::string_view where = "pattern");

  // A match is the whole matched text, then each group; a group that took no part is "".
  [[nodiscard]] std::optional<Strings> find(std::string_view text) const;
  [[nodiscard]] std::vector<Strings> find_all(std::string_view text) const;
  [[nodiscard]] bool found_in(std::string_view text) const { return find(text).has_value(); }
  // Group 1 of the first match, or "".
  [[nodiscard]] std::string capture(std::string_view text) const;
  // In `replacement`, $1 is group 1.
  [[nodiscard]] std::string replace(std::string_view text, const std::string& replacement) const;

  [[nodiscard]] size_t groups() const;
  // The number of the group (?<name>...).
  [[nodiscard]] std::optional<size_t> named_group(std::string_view name) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace cubench
