#include "toolchain/time_trace.hpp"

#include <nlohmann/json.hpp>

namespace cubench {

std::vector<TraceEvent> parse_trace(std::string_view text) {
  constexpr double kMicrosecond = 1e-6;
  std::vector<TraceEvent> events;
  std::vector<size_t> open;  // clang writes a header's beginning and its end apart
  // Each event is dropped once it is read, since a trace can have a million.
  const auto take = [&](int depth, nlohmann::json::parse_event_t step, nlohmann::json& json) {
    if (depth != 2 || step != nlohmann::json::parse_event_t::object_end) return true;
    const std::string kind = json.value("ph", "");
    const double time = json.value("ts", 0.0) * kMicrosecond;
    if (kind == "e" && !open.empty()) {
      events[open.back()].length = time - events[open.back()].start;
      open.pop_back();
    }
    if (kind == "b") open.push_back(events.size());
    if (kind == "b" || kind == "X") {
      events.push_back({json.value("name", ""),
                        json.value("args", nlohmann::json::object()).value("detail", ""), time,
                        json.value("dur", 0.0) * kMicrosecond, json.value("pid", std::int64_t{0})});
    }
    return false;
  };
  try {
    std::ignore = nlohmann::json::parse(valid_utf8(text), take);
  } catch (const nlohmann::json::exception&) {
    return {};
  }
  std::ranges::sort(events, {},
                    [](const TraceEvent& event) { return std::pair(event.start, -event.length); });
  return events;
}

std::vector<TraceEvent> events_named(const std::vector<TraceEvent>& events, const Strings& names) {
  std::vector<TraceEvent> named;
  std::ranges::copy_if(events, std::back_inserter(named),
                       [&](const TraceEvent& event) { return has(names, event.name); });
  return named;
}

double total_length(const std::vector<TraceEvent>& events) {
  double length = 0;
  for (const TraceEvent& event : events) length += event.length;
  return length;
}

}  // namespace cubench
