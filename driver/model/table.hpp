// The one table that every report format renders. docs/formats.md lists the metrics.
#pragma once

#include <memory>

#include "model/breakdown.hpp"
#include "model/build.hpp"
#include "model/metric.hpp"
#include "model/plan.hpp"
#include "model/reason.hpp"
#include "model/trial.hpp"

namespace cubench {

// What a case stands for within its benchmark.
enum class Role {
  separate,     // a case of the harness or a framework, which stands by itself
  printed,      // one of the times that a program prints
  kernel,       // one of a traced program's kernels
  all_kernels,  // their sum
  process,      // a program's wall time
  other_total   // its copies, or the GPU's idle time
};
constexpr std::array<std::string_view, 6> names_of(Role /*tag*/) {
  return {"separate", "printed", "kernel", "all_kernels", "process", "other_total"};
}

// How well a ratio of compile times is known.
struct Uncertainty {
  double error = 0;    // the standard error of its logarithm
  double degrees = 0;  // of freedom, of that error
};

// One metric of one source, kernel or case under one variant.
struct Row {
  std::string benchmark;
  std::string item;
  std::string variant;
  Metric metric = "time";
  std::optional<double> value{};
  std::optional<double> ratio{};  // to the baseline
  std::optional<double> low{};
  std::optional<double> high{};
  Verdict verdict = Verdict::none;
  std::vector<Reason> reasons{};

  std::optional<double> spread{};  // half the range of the rounds' values, relative to `value`
  int rounds = 0;
  double rounding = 0;       // how far the last digits of printed times leave the ratio open, relative to it
  bool secondary = false;    // as in CaseResult
  bool is_replayed = false;  // its variants were compared in one process
  Role role = Role::separate;
  std::int64_t launches = 0;  // of a kernel, in one run of its program
  std::optional<Uncertainty> uncertainty{};
  // Of a run time, as in CaseResult.
  double resolution = 0;
  std::string timer{};
  Strings kernels{};                            // the items of those that its case launches
  std::shared_ptr<const Kernel> fingerprint{};  // of a kernel's `code`: only what compare_code reads

  [[nodiscard]] Section section() const { return metric->section; }
  [[nodiscard]] bool is_of_item(const Row& other) const {
    return section() == other.section() && item == other.item && benchmark == other.benchmark;
  }
  // Its first reason of that type; null if it has none.
  template <class Type>
  [[nodiscard]] const Type* reason() const {
    for (const Reason& each : reasons) {
      if (const Type* found = std::get_if<Type>(&each)) return found;
    }
    return nullptr;
  }
  [[nodiscard]] bool has(Remark remark) const {
    return std::ranges::any_of(reasons, [&](const Reason& each) {
      return std::holds_alternative<Remark>(each) && std::get<Remark>(each) == remark;
    });
  }
};

enum class GateOutcome { passed, tripped, unchecked };
constexpr std::array<std::string_view, 3> names_of(GateOutcome /*tag*/) {
  return {"passed", "tripped", "unchecked"};
}

// A row that a rule has something to say of.
struct Finding {
  GateOutcome outcome;  // `passed` for a row that the rule leaves out, such as a removed kernel's
  Row row;
  std::optional<double> baseline{};
};

// One --fail-on rule, applied.
struct Gate {
  std::string rule;
  GateOutcome outcome = GateOutcome::unchecked;
  std::vector<Finding> findings{};  // the gravest first
  Strings unmeasured{};             // benchmarks that it covers
  bool matched_nothing = false;
  bool cut_short = false;  // the build was
};

// The flags that one source was really compiled with.
struct SourceFlags {
  std::string benchmark;
  std::string source;
  std::string variant;
  Strings flags;
};

// One distinct error under one variant, over all its builds.
struct BuildError {
  std::string variant;
  Diagnostic diagnostic;
  std::string benchmark;  // where it first came
  std::string log;        // of that build
  size_t sources = 0;     // that have it
};

// How a kernel's code differs from the baseline's.
struct KernelDiff {
  std::string benchmark;
  std::string item;
  std::string variant;
  std::string text{};   // a unified diff
  bool is_ptx = false;  // else machine code
  size_t focus = 0;     // the first line that shows its first cause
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

  bool is_selection = false;  // rows were left out by --section, --metric or --filter

  Strings warnings;        // what a reader must know before the numbers
  Strings kernel_changes;  // what revisions add and remove
  Strings notes;           // the rest
  Strings unchecked;       // benchmarks whose answers nothing checked
  Strings differing;       // benchmarks whose variants print other things than the baseline, and none wrong
  Strings unmeasured;      // benchmarks that have a program and no trial
  std::string how_to_measure;  // for those

  std::map<std::string, Strings> benchmark_flags;  // by benchmark, where the run has no `source_flags`
  std::vector<SourceFlags> source_flags;
  std::map<std::string, std::string> commits;  // by benchmark, or "BENCHMARK under VARIANT" where they differ
  // An item's rows are adjacent. A kernel or case that a variant lacks has one `skipped` row there.
  std::vector<Row> rows;
  std::vector<Gate> gates;
  std::vector<BuildError> errors;  // those in most sources first
  std::vector<KernelDiff> diffs;
  std::vector<Breakdown> breakdowns;
};

}  // namespace cubench
