#include "base/pattern.hpp"

#include <boost/regex.hpp>

#include "base/error.hpp"

namespace cubench {

struct Pattern::Compiled {
  boost::regex regex;

  // Calls `take` with each match until it returns false.
  template <class Take>
  void each(std::string_view text, Take take) const {
    try {
      for (boost::cregex_iterator match(text.begin(), text.end(), regex), end; match != end; ++match) {
        if (!take(*match)) return;
      }
    } catch (const std::runtime_error&) {
      bad_input("the pattern {} backtracks too much on this text; make it more specific", regex.str());
    }
  }
};

Pattern::Pattern(const std::string& expression, std::string_view where) {
  try {
    compiled_ = std::make_shared<Compiled>(
        Compiled{boost::regex(expression, boost::regex::perl | boost::regex::no_mod_s)});
  } catch (const std::runtime_error& error) {
    bad_input("{}: '{}' is not a regular expression: {}", where, expression, error.what());
  }
}

std::optional<Strings> Pattern::find(std::string_view text) const {
  std::optional<Strings> first;
  compiled_->each(text, [&](const boost::cmatch& match) {
    first.emplace(match.begin(), match.end());
    return false;
  });
  return first;
}

std::vector<Strings> Pattern::find_all(std::string_view text) const {
  std::vector<Strings> all;
  compiled_->each(text, [&](const boost::cmatch& match) {
    all.emplace_back(match.begin(), match.end());
    return true;
  });
  return all;
}

std::optional<size_t> Pattern::named_group(std::string_view name) const {
  const int number = compiled_->regex.get_named_subs()->get_id(name.begin(), name.end());
  return number > 0 ? std::optional<size_t>(number) : std::nullopt;
}

std::string Pattern::capture(std::string_view text) const {
  const std::optional<Strings> match = find(text);
  return match ? match->at(1) : "";
}

std::string Pattern::replace(std::string_view text, const std::string& replacement) const {
  std::string result;
  boost::regex_replace(std::back_inserter(result), text.begin(), text.end(), compiled_->regex, replacement);
  return result;
}

size_t Pattern::groups() const {
  return compiled_->regex.mark_count();
}

}  // namespace cubench
