#include "toolchain/clang_trace.hpp"

namespace cubench {
namespace {

// A pass names its function, or in brackets the functions that call each other. Passes run within passes.
void add_functions(const std::vector<TraceEvent>& events, const TraceEvent& back_end, TimeTrace& trace) {
  double counted_until = back_end.start;
  for (const TraceEvent& event : events) {
    const bool names_function = !event.detail.empty() && !event.detail.starts_with('[') &&
                                event.name != "OptModule" && !contains(event.detail, " ") &&
                                !contains(event.detail, "/");
    if (event.start < counted_until || event.end() > back_end.end() || !names_function) continue;
    trace.optimised[replace_all(replace_all(event.detail, "(", ""), ")", "")] += event.length;
    counted_until = event.end();
  }
}

}  // namespace

TimeTrace trace_clang(const Strings& command, const Path& scratch, const RunCompiler& run) {
  TimeTrace trace;
  for (const bool is_device : {true, false}) {
    const std::string phase = is_device ? "front_end" : "host";
    const Path file = scratch / (phase + ".json");
    Strings words = command;
    append(words, {is_device ? "--cuda-device-only" : "--cuda-host-only", "-Xcuda-ptxas", "-v", "-Xclang",
                   "-ftime-trace=" + file.string(), "-Xclang", "-ftime-trace-granularity=100"});
    trace.printed += run(words);
    const std::vector<TraceEvent> events = parse_trace(read_if_present(file).value_or(""));
    const std::vector<TraceEvent> back_ends = events_named(events, {"Backend"});
    const double parsing = total_length(events_named(events, {"ExecuteCompiler"})) - total_length(back_ends);
    if (parsing <= 0) {
      trace.missing.push_back(std::string("this clang wrote no trace of the ") +
                              (is_device ? "device" : "host") + " side");
      continue;
    }
    trace.stretches.push_back({phase, Work::source, parsing, trace.readings.size()});
    trace.stretches.push_back(
        {phase, is_device ? Work::optimiser : Work::host_code, total_length(back_ends)});
    trace.readings.push_back({parsing, events_named(events, {"Source"}),
                              events_named(events, {"InstantiateClass", "InstantiateFunction"})});
    if (is_device && !back_ends.empty()) add_functions(events, back_ends[0], trace);
  }
  return trace;
}

}  // namespace cubench
