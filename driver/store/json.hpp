// Model values as JSON. Fields that hold their default are left out, and unknown fields are passed over.
#pragma once

#include "model/cache_entry.hpp"
#include "model/run.hpp"
#include "model/toolchain.hpp"

namespace cubench {

// One line of a trial file holds one of the two.
struct TrialLine {
  std::optional<Machine> machine;
  std::optional<Trial> trial;

  bool operator==(const TrialLine&) const = default;
};

// For the types that end json.cpp: Plan, std::vector<Build>, TrialLine, JobOrder, CacheEntry and others.
template <class Value>
std::string as_json(const Value& value, bool indented = false);

// Text that is not such a value is bad input; `where` starts the message.
template <class Value>
Value parse_json(std::string_view text, const std::string& where);

// For the cache, where a missing or damaged file only means more work.
template <class Value>
std::optional<Value> read_cached(const Path& file);

}  // namespace cubench
