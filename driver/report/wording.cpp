#include "report/wording.hpp"

#include "analyze/causes.hpp"
#include "base/format.hpp"
#include "report/numbers.hpp"
#include "report/replay_wording.hpp"

namespace cubench {
namespace {

std::string stack_text(const Cause& cause) {
  const bool grew = cause.after > cause.before;
  std::string figures = formatted("stack {:.0f} → {:.0f} B", cause.before, cause.after);
  const char* is = grew ? "is" : "is no longer";
  switch (cause.kind) {
    case Cause::Kind::stack_for_struct_copy:
      return formatted("{}: a struct passed by value {} copied to local memory", figures, is);
    case Cause::Kind::stack_for_rolled_loop:
      return figures + (grew ? ": a loop is not unrolled, so an array stays in local memory"
                             : ": a loop is unrolled, so an array leaves local memory");
    case Cause::Kind::stack_for_variable:
      return formatted("{}: a variable {} kept in local memory", figures, is);
    default:
      return figures;
  }
}

std::string_view remark_text(Remark remark) {
  switch (remark) {
    case Remark::cached:
      return "from the cache";
    case Remark::not_beside_baseline:
      return "not timed beside the baseline; --no-cache times both again";
    case Remark::not_side_by_side:
      return "not timed side by side in enough rounds";
    case Remark::not_reached:
      return "this variant's build did not get to it";
    case Remark::same_compile:
      return "compiled once: both revisions have the same inputs";
    case Remark::unchanged_kernel:
      return "not timed further: its code and its launches are unchanged";
    case Remark::unchanged_program:
      return "not run: both revisions build the same program";
    case Remark::kernel_removed:
      return "this variant has no such kernel";
    case Remark::kernel_added:
      return "the baseline has no such kernel";
    case Remark::source_failed:
      return "its source did not compile";
    case Remark::loose_match:
      return "loose match: the names differ";
    case Remark::counted_without_callees:
      return "cubench 0.1.0 left out the functions that it calls; build that run again";
    case Remark::compiled_by_driver:
      return "compiled by the driver when the program runs";
    case Remark::baseline_compiled_by_driver:
      return "the baseline's is compiled by the driver when the program runs";
    case Remark::stack_unbounded:
      return "its stack is at least this: it grows with recursion or alloca";
    case Remark::not_measured:
      return "not measured under this variant";
    case Remark::not_launched:
      return "this variant does not launch it";
    case Remark::newly_launched:
      return "the baseline does not launch it";
    case Remark::every_round_spoiled:
      return "every round was spoiled";
    case Remark::no_baseline_time:
      return "the baseline has no time to compare with";
    case Remark::context_only:
      return "context: measured only while other cases are undecided";
    case Remark::too_noisy:
      return "too noisy for this --threshold; a larger one would decide it";
    case Remark::too_few_digits:
      return "the printed time has too few digits for this --threshold; print more";
    case Remark::partial:
      return "partial: the budget ended the program early";
    case Remark::minor_kernel:
      return "in the last 1% of the GPU time, so not measured further unless --filter or a rule names it";
    case Remark::needs_more_processes:
      return "more runs should decide it: cubench measure";
    case Remark::output_not_compared:
      return "its output was not compared";
    case Remark::not_in_input:
      return "not in this input";
    case Remark::only_figures:
      return "a report holds only its figures, so its code is not compared";
    case Remark::not_in_run:
      return "not measured in this run";
    case Remark::no_usable_time:
      return "no round has a usable time";
    case Remark::noise_unknown:
      return "no measure of noise: use more repetitions (for a run, --method process), or state it with "
             "--noise";
    case Remark::too_few_repetitions:
      return "too few repetitions for this much noise";
  }
  return "";
}

struct ReasonWriter {
  Section section;

  std::string operator()(Remark remark) const { return std::string(remark_text(remark)); }
  std::string operator()(const Message& message) const { return message.text; }
  std::string operator()(const CodeChange& change) const { return change_text(change); }
  std::string operator()(const Ceiling& ceiling) const { return "of the " + ceiling.name + " ceiling"; }

  std::string operator()(Obstacle obstacle) const { return obstacle_text(obstacle); }
  std::string operator()(const OutputCheck& check) const { return output_text(check); }
  std::string operator()(const WholeRuns& runs) const {
    return "whole runs give " + change_text(runs.ratio, {}, {});
  }

  std::string operator()(const MoreRounds& rounds) const {
    constexpr double kSlack = 1.5;
    if (section == Section::compile) return formatted("--compile-rounds {} should decide it", rounds.total);
    return formatted("about {} should decide it: cubench measure --budget {}",
                     counted(rounds.more, "more round"), rough_duration(rounds.time * kSlack));
  }

  std::string operator()(const UnevenRounds& uneven) const {
    return formatted("uneven: {} of {} rounds lie far from the rest, and the mean time is {}", uneven.far,
                     uneven.rounds, change_text(uneven.mean_ratio, {}, {}));
  }

  std::string operator()(const OtherTimers& timers) const {
    return formatted("not comparable: timed by {} against {}", timers.mine, timers.baseline);
  }
};

std::string finding_text(const Finding& finding) {
  const Row& row = finding.row;
  const bool is_unchecked = finding.outcome == GateOutcome::unchecked;
  const std::string subject = formatted("{} {} under {}", row.benchmark, row.item, row.variant);
  if (finding.outcome == GateOutcome::passed) return formatted("{} is left out: {}", subject, note_text(row));
  const std::string start = subject + (is_unchecked ? " is not checked: " : ": ");
  if (row.low && row.high) {
    return start + formatted("{} {:+.1f}% [{:+.1f}, {:+.1f}]{}", row.metric->name,
                             100 * (row.ratio.value_or(1) - 1), 100 * (*row.low - 1), 100 * (*row.high - 1),
                             is_unchecked ? " straddles the limit" : "");
  }
  if (is_unchecked)
    return start + (!row.reasons.empty() ? note_text(row)
                    : finding.baseline   ? "too few rounds"
                                         : "the baseline has no figure");
  if (row.metric == "output") return start + formatted("{}: {}", name_of(row.verdict), note_text(row));
  if (!row.value) return start + std::string(name_of(row.verdict));
  const std::string before = finding.baseline ? formatted("{:g}", *finding.baseline) : "none";
  return start + std::string(trim(
                     formatted("{} {} → {:g} {}", row.metric->name, before, *row.value, row.metric->unit())));
}

}  // namespace

std::string cause_text(const Cause& cause) {
  using enum Cause::Kind;
  const bool is_gained = cause.after > cause.before;
  const auto gains = [&](const char* thing) {
    return formatted("{} {}", is_gained ? "gains" : "loses", thing);
  };
  const auto approximate = [&](const char* operation) {
    return formatted("{} is {}approximate", operation, is_gained ? "" : "no longer ");
  };
  switch (cause.kind) {
    case stack:
    case stack_for_struct_copy:
    case stack_for_rolled_loop:
    case stack_for_variable:
      return stack_text(cause);
    case spills:
      return formatted("spills {:.0f} → {:.0f} B", cause.before, cause.after);
    case shared_size:
      return formatted("shared memory {:.0f} → {:.0f} B", cause.before, cause.after);
    case load_width:
      return formatted("{:.0f}-bit loads became {:.0f}-bit", cause.before, cause.after);
    case store_width:
      return formatted("{:.0f}-bit stores became {:.0f}-bit", cause.before, cause.after);
    case occupancy:
      return formatted("occupancy {:.0f}% → {:.0f}%", 100 * cause.before, 100 * cause.after);
    case approximate_sqrt:
      return approximate("sqrt");
    case approximate_division:
      return approximate("division");
    case approximate_trigonometry:
      return gains("approximate sin and cos");
    case fused_multiply_add:
      return is_gained ? "multiply and add are fused" : "multiply and add are not fused";
    case flushed_denormals:
      return gains("denormals flushed to zero");
    case double_precision:
      return gains("double-precision arithmetic");
    case call:
      return gains("a call that is not inlined");
    case loads_in_flight:
      return formatted("a loop is unrolled {}: a turn loads {:.0f} → {:.0f} B",
                       is_gained ? "further" : "less", cause.before, cause.after);
    case double_divisions:
      return formatted("divisions and square roots in f64 {:.0f} → {:.0f}", cause.before, cause.after);
    case instructions:
      return formatted("no known cause, but its code has {:.0f} → {:.0f} instructions", cause.before,
                       cause.after);
    case approximate_exponentials:
      return gains("approximate exp and log");
    case constant_table:
      return is_gained
                 ? "a table moved to constant memory, where lanes that read different entries take turns"
                 : "a table moved from constant to global memory";
    case read_only_loads:
      return gains("loads through the read-only cache");
    case system_atomics:
      return gains("atomics of system scope");
    case ordered_atomics:
      return gains("atomics that acquire or release");
    case fence:
      return gains("a memory fence");
    case atomic_loop:
      return is_gained ? "an atomic became a compare-and-swap loop" : "a compare-and-swap loop is gone";
    case emulated_simd:
      return is_gained ? "SIMD intrinsics are emulated by ptxas"
                       : "SIMD intrinsics are no longer emulated by ptxas";
    case wide_division:
      return gains("64-bit integer division");
    case tensor_cores:
      return gains("tensor-core instructions");
    case asynchronous_copies:
      return gains("asynchronous copies");
    case serialized_wgmma:
      return is_gained ? "ptxas runs its wgmma one at a time"
                       : "ptxas no longer runs its wgmma one at a time";
    case ignored_setmaxnreg:
      return is_gained ? "ptxas ignores its setmaxnreg" : "ptxas no longer ignores its setmaxnreg";
    case constant_data:
      return "a table, a string or a variable's first value differs";
    case launch_attributes:
      return "its launch bounds or cluster size differ";
  }
  return "";
}

std::string cause_label(const Cause& cause) {
  using enum Cause::Kind;
  const bool grew = cause.after > cause.before;
  if (cause.is_about_stack()) return grew ? "more stack" : "less stack";
  switch (cause.kind) {
    case spills:
      return grew ? "more spills" : "fewer spills";
    case load_width:
      return grew ? "wider loads" : "narrower loads";
    case store_width:
      return grew ? "wider stores" : "narrower stores";
    case occupancy:
      return grew ? "higher occupancy" : "lower occupancy";
    case loads_in_flight:
      return grew ? "a loop unrolled further" : "a loop unrolled less";
    case double_divisions:
      return grew ? "more f64 divisions" : "fewer f64 divisions";
    default:
      return cause_text(cause);
  }
}

std::string change_text(const CodeChange& change) {
  Strings causes;
  for (const Cause& cause : change.causes) causes.push_back(cause_text(cause));
  if (!causes.empty()) return (change.kernel.empty() ? "" : change.kernel + ": ") + join(causes, "; ");
  if (change.verdict == Verdict::identical) return "same machine code";
  if (change.only_in_callees) return "a function that it calls differs";
  return change.verdict == Verdict::rescheduled ? "same instructions, scheduled differently"
                                                : "no evident cause in the code";
}

std::string reason_text(const Reason& reason, Section section) {
  return std::visit(ReasonWriter{section}, reason);
}

std::string note_text(const Row& row) {
  Strings parts;
  for (const Reason& reason : row.reasons) parts.push_back(reason_text(reason, row.section()));
  return join(parts, "; ");
}

std::string brief_note_text(const Row& row) {
  Strings parts;
  for (const Reason& reason : row.reasons) {
    // A difference in callees alone shows in no diff, so it is always told.
    const auto* change = row.metric == "code" ? std::get_if<CodeChange>(&reason) : nullptr;
    const bool repeats_verdict = change != nullptr && change->causes.empty() && !change->only_in_callees;
    if (!repeats_verdict) parts.push_back(reason_text(reason, row.section()));
  }
  const Outlook outlook = outlook_of(row);
  return (outlook == Outlook::unknown ? "" : formatted("looks {}: ", name_of(outlook))) + join(parts, "; ");
}

std::string gate_title(const Gate& gate) {
  return formatted("--fail-on '{}' {}", gate.rule,
                   gate.outcome == GateOutcome::unchecked ? "could not be checked" : name_of(gate.outcome));
}

Strings gate_lines(const Gate& gate) {
  Strings lines;
  if (gate.cut_short) lines.emplace_back("the build was cut short");
  if (gate.matched_nothing)
    lines.emplace_back(gate.findings.empty() ? "no row has this metric and matches the pattern"
                                             : "all that it covers is left out");
  const auto left_out = std::ranges::find(gate.findings, GateOutcome::passed, &Finding::outcome);
  std::transform(gate.findings.begin(), left_out, std::back_inserter(lines), finding_text);
  for (const std::string& benchmark : gate.unmeasured) lines.push_back(benchmark + " was not measured");
  std::transform(left_out, gate.findings.end(), std::back_inserter(lines), finding_text);
  return lines;
}

}  // namespace cubench
