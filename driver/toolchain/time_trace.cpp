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

void remove_time_of_naming(std::vector<TraceEvent>& events, double length) {
  constexpr size_t kLongName = 2000;
  std::vector<double> own(events.size());  // each one's time, without that of those within it
  std::vector<size_t> depths(events.size());
  std::vector<size_t> open;
  for (size_t i = 0; i < events.size(); ++i) {
    while (!open.empty() && events[open.back()].end() <= events[i].start) open.pop_back();
    own[i] = events[i].length;
    if (!open.empty()) own[open.back()] -= events[i].length;
    depths[i] = open.size();
    open.push_back(i);
  }
  double naming = 0;
  for (size_t i = 0; i < events.size(); ++i) naming += events[i].detail.size() > kLongName ? own[i] : 0;
  if (naming <= 0) return;
  const double kept = 1 - std::clamp((events[0].length - length) / naming, 0.0, 1.0);

  // They are laid out anew, each with its own time before those within it.
  double now = events[0].start;
  open.clear();
  for (size_t i = 0; i <= events.size(); ++i) {
    for (const size_t depth = i < events.size() ? depths[i] : 0; open.size() > depth; open.pop_back())
      events[open.back()].length = now - events[open.back()].start;
    if (i == events.size()) break;
    events[i].start = now;
    now += own[i] * (events[i].detail.size() > kLongName ? kept : 1);
    open.push_back(i);
  }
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
