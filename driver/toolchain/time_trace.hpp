// What a compiler's own traces say of where its time goes, in terms that are the same for every family.
#pragma once

#include <functional>
#include <map>

#include "base/files.hpp"
#include "model/breakdown.hpp"

namespace cubench {

// One complete event of a trace in Chrome's format, which both compilers write.
struct TraceEvent {
  std::string name;
  std::string detail;
  double start = 0;  // in seconds
  double length = 0;
  std::int64_t process = 0;

  // A little early, so that rounding never puts the next event within this one.
  [[nodiscard]] double end() const { return start + length - 1e-9; }
};
// Sorted by start, an outer event before those within it. Text that is no trace has none.
std::vector<TraceEvent> parse_trace(std::string_view text);

// One reading of the source by a parser. All times are in seconds.
struct Reading {
  double length = 0;
  std::vector<TraceEvent> headers{};    // `detail` is the path
  std::vector<TraceEvent> templates{};  // `detail` is the name, with or without arguments
};

// A part of a phase. Its length only says what share of that phase it is.
struct Stretch {
  std::string phase;  // as in CompileSample
  Work work;          // `headers` for a preprocessor, `source` for a parser
  double length = 0;
  size_t reading = 0;  // for those two: the one that shows how it divides
};

struct TimeTrace {
  std::vector<Reading> readings;
  std::vector<Stretch> stretches;
  std::map<std::string, double> optimised;  // seconds, by mangled name of a function
  std::string printed;                      // holds what ptxas -v says
  Strings missing;                          // as in Breakdown
};

// Runs a compiler's command, and returns all that it printed.
using RunCompiler = std::function<std::string(const Strings&)>;

// Spelling out a template's name of 300 kB takes far longer than instantiating it, and a trace counts that
// too. This shortens the events that have long names, until the first, which holds all the others, takes
// `length`.
void remove_time_of_naming(std::vector<TraceEvent>& events, double length);

// Those with one of these names.
std::vector<TraceEvent> events_named(const std::vector<TraceEvent>& events, const Strings& names);
double total_length(const std::vector<TraceEvent>& events);

}  // namespace cubench
