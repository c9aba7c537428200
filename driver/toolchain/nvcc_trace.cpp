// nvcc traces only its device compiler. Its other steps read the same headers, so they are taken to divide
// their time as that does.
#include "base/pattern.hpp"
#include "toolchain/nvcc.hpp"

namespace cubench {
namespace {

// By gcc's -ftime-report; the last report is the host compile's.
double share_of_host_code(const std::string& printed) {
  static const Pattern phase(R"(^ (phase opt and generate|TOTAL) *: *([\d.]+)(?: \( *\d+%\))? +([\d.]+))");
  double generating = 0;
  double all = 0;
  for (const Strings& line : phase.find_all(printed))
    (line[1] == "TOTAL" ? all : generating) = to_number(line[2]).value_or(0) + to_number(line[3]).value_or(0);
  return all > 0 ? generating / all : 0;
}

// nvcc names its steps after the host compiler, as in "gcc (compiling)".
double length_of_step(const std::vector<TraceEvent>& events, std::string_view ending) {
  double length = 0;
  for (const TraceEvent& event : events) length += event.name.ends_with(ending) ? event.length : 0;
  return length;
}

// The device compiler's parser, and all that it did. cudafe++ is the same parser without a trace, and also
// writes the host's source; so it tells how long the parser takes by itself.
std::vector<TraceEvent> parser_events(const std::vector<TraceEvent>& events) {
  constexpr double kParsingInCudafe = 0.85;
  const auto parser = std::ranges::find(events, "CUDA C++ Front-End", &TraceEvent::name);
  std::vector<TraceEvent> within;
  std::copy_if(parser, events.end(), std::back_inserter(within), [&](const TraceEvent& event) {
    return event.process == parser->process && event.start < parser->end();
  });
  remove_time_of_naming(within, kParsingInCudafe * length_of_step(events, "cudafe++"));
  return within;
}

}  // namespace

TimeTrace NvccFamily::trace(const Toolchain& toolchain, const CompileRequest& request, const Path& scratch,
                            const RunCompiler& run) const {
  const bool has_trace = version_numbers(toolchain.toolkit.version) >= std::vector{12, 8};
  Strings words = compile(toolchain, request);
  append(words, {"-Xptxas", "-v"});
  if (has_trace)
    append(words, {"-Xcompiler", "-ftime-report", "--fdevice-time-trace", (scratch / "trace").string()});
  TimeTrace trace;
  trace.printed = run(words);
  const std::vector<TraceEvent> events = parse_trace(read_if_present(scratch / "trace.json").value_or(""));
  const std::vector<TraceEvent> parsed = parser_events(events);
  if (parsed.empty()) {
    trace.missing.emplace_back(
        "headers, templates and the optimiser are unknown: nvcc traces them from 12.8 on");
    return trace;
  }
  // Turning the kernels into the optimiser's language is for their sake, and the host has no such step.
  const double lowering = total_length(events_named(parsed, {"Generating NVVM IR"}));
  const double parsing = parsed[0].length - lowering;
  trace.readings = {
      {parsing, events_named(parsed, {"Processing Header File"}),
       events_named(parsed, {"Instantiating Template Class", "Instantiating Template Function"})}};
  for (const TraceEvent& event : events_named(events, {"OptFunction"}))
    trace.optimised[event.detail] += event.length;
  const double host = length_of_step(events, " (compiling)");
  const double generating = host * share_of_host_code(trace.printed);
  trace.stretches = {
      {"front_end", Work::headers, length_of_step(events, " (preprocessing 1)")},
      {"front_end", Work::source, parsing},
      {"front_end", Work::optimiser, lowering + total_length(events_named(events, {"LibNVVM"}))},
      {"host", Work::headers, length_of_step(events, " (preprocessing 4)")},
      {"host", Work::source, length_of_step(events, "cudafe++") + host - generating},
      {"host", Work::host_code, generating}};
  trace.missing.emplace_back("nvcc has no trace of the host side, so that is divided as the device side is");
  return trace;
}

}  // namespace cubench
