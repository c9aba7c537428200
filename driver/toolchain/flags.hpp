// Compiler options, read by the table in toolchains/options.toml.
#pragma once

#include "base/places.hpp"

namespace cubench {

enum class Step { compile, link, driver };

struct OptionRule {
  std::string key;
  std::string value;  // its kind; "" if it takes none
  bool once = false;
  Step step = Step::compile;
  // By value, with "" for any.
  using Translation = std::map<std::string, Strings>;
  std::optional<Translation> clang, native, older;
  int since = 0;
  std::string inexact;
  std::string older_inexact;
  std::string defines;
  std::string cancels;
  int place = 0;  // below 0: before the other options; above: after them
};

enum class Origin { defaults, benchmark, variant };

// Whether a flag from `one` beats the same flag from `other`.
constexpr bool overrides(Origin one, Origin other) {
  return one != other && (one == Origin::variant || other == Origin::defaults);
}

struct Flag {
  const OptionRule* rule = nullptr;  // null for a file, and for an option that the table lacks
  std::string name;                  // as written
  std::string value;                 // one item of a list
  Origin origin = Origin::benchmark;

  [[nodiscard]] bool is(std::string_view key) const { return rule != nullptr && rule->key == key; }
  [[nodiscard]] bool is_file() const { return !name.starts_with('-'); }
  [[nodiscard]] bool is_path() const { return rule != nullptr && rule->value == "paths"; }
  // Such as -Xcompiler -O2.
  [[nodiscard]] bool is_host_level() const { return is("--compiler-options") && value.starts_with("-O"); }
  // Files, and gcc's -Wl options, are for the link.
  [[nodiscard]] Step step() const;
};

using Flags = std::vector<Flag>;

// Relative paths, and options files, are looked for in `folder`.
Flags parse_flags(const Strings& words, Origin origin, const Path& folder);

// An option of the table, with one item.
Flag flag_for(const std::string& name, const std::string& value, Origin origin);

// The like-for-like defaults of "nvcc" or "clang".
Strings default_flags(const std::string& compiler);

// `flags` in the order of their `place`, without those that a later one replaces or cancels.
Flags settled(const Flags& flags);

// The value of the last flag with that key.
std::optional<std::string> value_of(const Flags& flags, std::string_view key);

// As nvcc takes it, with commas protected from its splitting.
Strings nvcc_spelling(const Flag& flag);
// As a report shows it: -O3, -DN=4, --fmad=false.
std::string one_word(const Flag& flag);

}  // namespace cubench
