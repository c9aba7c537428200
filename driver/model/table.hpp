// The one table that every report format renders. docs/formats.md lists the metrics.
#pragma once

#include "model/plan.hpp"
#include "model/trial.hpp"

namespace cubench {

enum class Section { compile, code, runtime };
constexpr std::array<std::string_view, 3> names_of(Section /*tag*/) {
  return {"compile", "code", "runtime"};
}

enum class Verdict {
  none,
  baseline,
  faster,
  slower,
  same,
  undecided,
  failed,
  wrong,
  skipped,
  identical,
  rescheduled,
  different
};
constexpr std::array<std::string_view, 12> names_of(Verdict /*tag*/) {
  return {"",       "baseline", "faster",  "slower",    "same",        "undecided",
          "failed", "wrong",    "skipped", "identical", "rescheduled", "different"};
}

struct Row {
  Section section = Section::runtime;
  std::string benchmark;
  std::string item;
  std::string variant;
  std::string metric;
  std::string unit;
  std::optional<double> value;
  std::optional<double> ratio;  // to the baseline
  std::optional<double> low;
  std::optional<double> high;
  Verdict verdict = Verdict::none;
  std::string note;

  std::optional<double> spread;  // half the range of the rounds' values, relative to `value`
  int rounds = 0;
  std::optional<size_t> rounds_needed;  // in all, for `undecided`; nothing if no practical number would do
  bool cached = false;                  // a compile figure from an earlier build
  bool secondary = false;               // as in CaseResult

  // Tables for people show less than `note`.
  std::optional<std::string>
      brief;              // beside the row, without what its other cells say; nothing: the whole note
  std::string advice;     // once under the table, for an undecided compile with no `rounds_needed`
  bool of_flops = false;  // a ceiling_share is of an arithmetic rate, not of a bandwidth
};

enum class GateOutcome { passed, tripped, unchecked };
constexpr std::array<std::string_view, 3> names_of(GateOutcome /*tag*/) {
  return {"passed", "tripped", "unchecked"};
}

// One --fail-on rule, applied.
struct Gate {
  std::string rule;
  GateOutcome outcome = GateOutcome::unchecked;
  Strings reasons;  // a line for each row that tripped it or could not be checked
};

// How a kernel's code differs from the baseline's.
struct KernelDiff {
  std::string benchmark;
  std::string item;
  std::string variant;
  std::string text;  // a unified diff
};

struct Table {
  std::string title;  // the run folder's name, or the files compared
  std::string created;
  std::string build_cpu;
  Strings archs;
  std::vector<Machine> machines;  // empty if nothing was measured
  std::vector<Shard> shards;      // empty if one process measured all on one machine
  std::vector<Variant> variants;
  std::map<std::string, Strings> libraries;  // that each variant's programs loaded
  std::string baseline;
  double threshold = 0.01;
  Strings timers;      // as in CaseResult
  std::string method;  // how the intervals were found, where not from paired rounds

  Strings warnings;    // what a reader must know before the numbers
  Strings notes;       // the rest
  Strings unchecked;   // benchmarks whose answers nothing checked
  Strings unmeasured;  // benchmarks that have a program and no trial
  // Those of `notes` that reports for people set in a place of their own.
  std::string how_to_measure;
  Strings benchmark_flags;
  // An item's rows are adjacent. A kernel or case that a variant lacks has one `skipped` row there.
  std::vector<Row> rows;
  std::vector<Gate> gates;
  std::vector<KernelDiff> diffs;
};

}  // namespace cubench
