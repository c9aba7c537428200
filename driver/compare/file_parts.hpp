// What the readers of other tools' result files share.
#pragma once

#include <nlohmann/json.hpp>
#include <unordered_map>

#include "base/format.hpp"
#include "compare/results.hpp"

namespace cubench {

using Json = nlohmann::json;

inline const Json& member(const Json& object, const char* key) {
  static const Json nothing;
  const auto found = object.find(key);
  return found != object.end() ? *found : nothing;
}

inline std::string text_of(const Json& json) {
  return json.is_string() ? json.get<std::string>() : json.is_number() ? json.dump() : "";
}

// NVBench writes numbers as strings.
inline std::optional<double> number_of(const Json& json) {
  return json.is_number() ? json.get<double>() : to_number(trim(text_of(json)));
}

inline int count_of(std::optional<double> number) {
  return static_cast<int>(std::clamp(number.value_or(0), 0.0, 1e9));
}

inline bool is_time(std::optional<double> seconds) {
  return seconds && *seconds > 1e-18 && *seconds < 1e12;
}

inline void set_aside(Case& result, Status status, const std::string& message) {
  if (result.status == Status::failed) return;
  result.status = status;
  result.message = message.empty() ? "the file gives no reason" : shortened(message, 1000);
}

// Two benchmarks may have one name; they must not be taken for repetitions of each other.
class Namer {
 public:
  std::string operator()(const std::string& name) {
    const int uses = ++uses_[name];
    return uses == 1 ? name : (*this)(formatted("{} #{}", name, uses));
  }

 private:
  std::unordered_map<std::string, int> uses_;
};

}  // namespace cubench
