#include <set>
#include <unordered_map>

#include "analyze/causes.hpp"
#include "analyze/comparison.hpp"
#include "analyze/replayed.hpp"
#include "analyze/rows.hpp"
#include "base/format.hpp"
#include "inspect/kernel_name.hpp"
#include "model/arch.hpp"

namespace cubench {
namespace {

// One benchmark's cases under every variant.
class RuntimeRows {
 public:
  RuntimeRows(const Run& run, size_t benchmark, const Trials& trials, const std::vector<KernelGroup>& groups,
              SequentialTest test)
      : run_(run), benchmark_(benchmark), baseline_(baseline_index(run.plan)), test_(std::move(test)) {
    std::set<int> rounds;
    for (const Trial* trial : trials) {
      round_time_ += trial->wall;
      rounds.insert(trial->round);
    }
    round_time_ /= static_cast<double>(std::max<size_t>(rounds.size(), 1));
    for (const Machine& machine : run.machines) {
      if (!trials.empty() && machine.id == trials.back()->machine) machine_ = machine;
    }
    for (const KernelGroup& group : groups) {
      if (!runs_on(group.arch, machine_.arch)) continue;
      for (const Kernel* kernel : group.kernels) {
        if (kernel != nullptr) groups_[kernel->name].insert(&group);
      }
    }
  }

  // What each variant's kernel wrote, or its program copied back. Outputs are compared with the variant that
  // was the baseline then; it alone has no check.
  void add_outputs(const CaseRounds& rounds, const CaseRounds* process, Rows& rows) const {
    const auto copied_back = [&](size_t variant) {
      return process != nullptr ? process->variants[variant].output : std::nullopt;
    };
    const auto has_check = [&](size_t variant) {
      return rounds.variants[variant].output || copied_back(variant);
    };
    const bool is_pair = rounds.variants.size() == 2;
    for (size_t variant = 0; variant < rounds.variants.size(); ++variant) {
      Row row = blank(rounds, variant, "output");
      const size_t checked = has_check(baseline_) && is_pair ? baseline_ : variant;
      if (variant == baseline_) {
        row.verdict = Verdict::baseline;
        rows.push_back(std::move(row));
      } else if (has_check(baseline_) && !is_pair) {
        rows.push_back(output_row(std::move(row), {}, std::nullopt));
      } else if (rounds.variants[variant].seen) {
        rows.push_back(output_row(std::move(row), rounds.variants[checked], copied_back(checked)));
      }
    }
  }

  // `all_kernels` is null unless the program was traced.
  void add(const CaseRounds& rounds, const CaseRounds* all_kernels, Rows& rows) const {
    const size_t first = rows.size();
    for (size_t variant = 0; variant < rounds.variants.size(); ++variant)
      rows.push_back(time_row(rounds, all_kernels, variant));
    for (const auto& [metric, amount] : {std::pair{Metric("bandwidth"), &CaseResult::bytes},
                                         {Metric("bus_bandwidth"), &CaseResult::bus_bytes},
                                         {Metric("flops"), &CaseResult::flops}}) {
      for (size_t variant = 0; variant < rounds.variants.size(); ++variant) {
        const double mine = rounds.variants[variant].latest.*amount;
        if (mine <= 0 || rows[first + variant].value.value_or(0) <= 0) continue;
        rows.push_back(rate_row(rows[first + variant], mine, rounds.variants[baseline_].latest.*amount));
        rows.back().metric = metric;
      }
    }
    Rows context;
    for (size_t variant = 0; variant < rounds.variants.size(); ++variant) {
      if (rows[first + variant].value) add_context(rounds, variant, rows[first + variant], context);
    }
    // A case that passes a ceiling under any variant uses other means: tensor cores for f32, or the L2.
    constexpr double kWithinCeiling = 1.05;
    const auto is_share = [](const Row& row) { return row.metric == "ceiling_share"; };
    if (std::ranges::any_of(context,
                            [&](const Row& row) { return is_share(row) && row.value > kWithinCeiling; }))
      std::erase_if(context, is_share);
    std::ranges::move(context, std::back_inserter(rows));
  }

 private:
  [[nodiscard]] Row blank(const CaseRounds& rounds, size_t variant, Metric metric) const {
    Row row{run_.plan.benchmarks[benchmark_].name, rounds.name, run_.plan.variants[variant].name, metric};
    row.secondary = rounds.secondary;
    row.role = rounds.role;
    return row;
  }

  [[nodiscard]] Row time_row(const CaseRounds& rounds, const CaseRounds* all_kernels, size_t variant) const {
    const auto is_not_launched = [&](size_t under) {
      return rounds.role == Role::kernel && !rounds.variants[under].seen && all_kernels != nullptr &&
             !all_kernels->variants[under].times.empty();
    };
    const Series& series = rounds.variants[variant];
    const Series& base = rounds.variants[baseline_];
    Row row = blank(rounds, variant, "time");
    if (series.status != Status::ok || series.times.empty()) {
      row.verdict = verdict_without_time(series.status);
      row.reasons = {series.status != Status::ok ? Reason(Message{series.message})
                     : series.seen               ? Remark::every_round_spoiled
                     : is_not_launched(variant)  ? Remark::not_launched
                                                 : Remark::not_measured};
      if (series.output && series.output->agreement == Agreement::wrong) {
        if (rounds.role == Role::kernel) row.reasons.clear();  // the message only names the kernel
        row.reasons.emplace_back(*series.output);
      }
      return row;
    }
    if (rounds.role == Role::kernel) row.launches = series.latest.launches;
    Sample times;
    PairedTimes paired{.resolution = series.resolution, .baseline_resolution = base.resolution};
    for (const auto& [round, time] : series.times) {
      times.push_back(time);
      const auto other = base.times.find(round);
      if (other == base.times.end() || other->second <= 0) continue;
      paired.times.push_back(time);
      paired.baseline.push_back(other->second);
    }
    describe_times(row, times);
    row.resolution = series.resolution;
    row.timer = series.latest.timer;
    for (const std::string& name : series.kernels) {
      const auto found = groups_.find(name);
      if (found == groups_.end()) continue;
      for (const KernelGroup* group : found->second) append_new(row.kernels, group->item);
    }
    row.is_replayed = rounds.shared_context;
    if (variant == baseline_) {
      row.verdict = Verdict::baseline;
      if (!series.replayed.empty()) {
        row.is_replayed = true;
        row.rounds = 0;
        for (const auto& [round, replayed] : series.replayed) row.rounds += static_cast<int>(replayed.size());
      }
    } else if (base.status != Status::ok || paired.times.empty()) {
      row.reasons = {is_not_launched(baseline_) ? Remark::newly_launched : Remark::no_baseline_time};
    } else {
      compare_times(row, paired, test_, run_.plan.settings.threshold, round_time_);
      if (rounds.is_partial) row.reasons.emplace_back(Remark::partial);
      if (!series.unchanged || !settle_unchanged(row, run_.plan.settings.threshold))
        use_replay(rounds, variant, row);
      if (row.verdict == Verdict::undecided && rounds.secondary && row.reason<UnevenRounds>() == nullptr)
        row.reasons = {Remark::context_only};
      if (row.verdict == Verdict::faster || row.verdict == Verdict::slower)
        add_causes(rounds, variant, row.verdict, row.reasons);
    }
    return row;
  }

  // Process rounds are what replay stands in for, so their verdict goes first where they have one.
  void use_replay(const CaseRounds& rounds, size_t variant, Row& row) const {
    const Series& series = rounds.variants[variant];
    const Series& base = rounds.variants[baseline_];
    const std::optional<Row> replayed =
        compare_replayed(row, series, base, test_, run_.plan.settings.threshold);
    const Obstacle obstacle = series.obstacle != Obstacle::none ? series.obstacle : base.obstacle;
    if (obstacle != Obstacle::none) {
      row.reasons.insert(row.reasons.begin(), obstacle);
    } else if (replayed && row.verdict == Verdict::undecided &&
               (!row.low || replayed->verdict != Verdict::undecided)) {
      row = *replayed;
    }
  }

  // The changes with a cause among the kernels that the case launches; else what can be said of them all.
  void add_causes(const CaseRounds& rounds, size_t variant, Verdict verdict,
                  std::vector<Reason>& reasons) const {
    Strings launched = rounds.variants[baseline_].kernels;
    append(launched, rounds.variants[variant].kernels);
    if (launched.empty()) return;
    std::set<const KernelGroup*> groups;
    bool all_known = true;
    for (const std::string& name : launched) {
      const auto found = groups_.find(name);
      all_known = all_known && found != groups_.end();
      if (found != groups_.end()) groups.insert(found->second.begin(), found->second.end());
    }
    std::vector<CodeChange> with_cause;
    std::vector<CodeChange> without;
    for (const KernelGroup* group : groups) {
      const Kernel* before = group->kernels[baseline_];
      const Kernel* after = group->kernels[variant];
      all_known = all_known && before != nullptr && after != nullptr;
      if (before == nullptr || after == nullptr) continue;
      if (before->is_ptx_only() || after->is_ptx_only()) {
        reasons.emplace_back(after->is_ptx_only() ? Remark::compiled_by_driver
                                                  : Remark::baseline_compiled_by_driver);
        return;
      }
      CodeChange change = change_behind(verdict, *before, *after);
      // Among several kernels, a longer one may be any but the one that matters.
      if (groups.size() > 1)
        std::erase_if(change.causes,
                      [](const Cause& cause) { return cause.kind == Cause::Kind::instructions; });
      if (!change.causes.empty() && groups.size() > 1) change.kernel = base_name(before->name);
      std::vector<CodeChange>& changes = change.causes.empty() ? without : with_cause;
      if (!has(changes, change)) changes.push_back(std::move(change));
    }
    reasons.insert(reasons.end(), with_cause.begin(), with_cause.end());
    if (with_cause.empty())
      reasons.emplace_back(all_known && without.size() == 1 ? without[0] : CodeChange{});
  }

  // The time's verdict carries over only where both variants do the same amount.
  static Row rate_row(Row row, double amount, double base_amount) {
    row.value = amount / *row.value;
    row.reasons.clear();
    row.kernels.clear();
    const auto inverted = [&](std::optional<double> ratio) {
      return ratio && *ratio > 0 && base_amount > 0 ? std::optional(amount / base_amount / *ratio)
                                                    : std::nullopt;
    };
    std::tie(row.ratio, row.low, row.high) =
        std::tuple(inverted(row.ratio), inverted(row.high), inverted(row.low));
    if (amount != base_amount) row.verdict = Verdict::none;
    return row;
  }

  void add_context(const CaseRounds& rounds, size_t variant, const Row& time, Rows& rows) const {
    const CaseResult& result = rounds.variants[variant].latest;
    const double seconds = *time.value;
    if (run_.build(benchmark_, variant).kind == ProgramKind::plain && result.launches > 0) {
      rows.push_back(blank(rounds, variant, "launches"));
      rows.back().value = static_cast<double>(result.launches);
    }
    // The share of whichever ceiling the case comes nearest. Its type is the third part of its name.
    const Strings parts = split(rounds.name, '/');
    Row share = blank(rounds, variant, "ceiling_share");
    for (const auto& [name, amount] :
         {std::pair{result.link, result.bytes}, {parts.size() > 2 ? parts[2] : "", result.flops}}) {
      const auto ceiling = machine_.ceilings.find(name);
      if (ceiling == machine_.ceilings.end() || result.timer == "host" || seconds <= 0) continue;
      const double reached = amount / seconds / ceiling->second;
      if (reached <= share.value.value_or(0)) continue;
      share.value = reached;
      share.reasons = {Ceiling{name, name != result.link}};
    }
    if (share.value) rows.push_back(std::move(share));
  }

  const Run& run_;
  size_t benchmark_;
  size_t baseline_;
  SequentialTest test_;
  Seconds round_time_{};

  Machine machine_;
  std::unordered_map<std::string, std::set<const KernelGroup*>> groups_;
};

}  // namespace

void add_runtime_rows(const Run& run, size_t benchmark, size_t runnable, const Trials& trials,
                      const std::vector<KernelGroup>& groups, Rows& rows) {
  const std::vector<CaseRounds> cases = collect_rounds(run, benchmark, trials);
  const RuntimeRows maker(run, benchmark, trials, groups,
                          runtime_test(run.plan, runnable, count_tests(cases)));
  const auto with_role = [&](Role role) {
    const auto found = std::ranges::find(cases, role, &CaseRounds::role);
    return found != cases.end() ? &*found : nullptr;
  };
  const CaseRounds* all_kernels = with_role(Role::all_kernels);
  const CaseRounds* process = with_role(Role::process);
  const auto has_output = [](const CaseRounds& rounds) {
    return std::ranges::any_of(rounds.variants,
                               [](const Series& series) { return series.output.has_value(); });
  };
  const bool compares_outputs =
      std::ranges::any_of(cases, has_output) || std::ranges::any_of(trials, &Trial::held);
  const size_t first = rows.size();
  for (const CaseRounds& rounds : cases) {
    maker.add(rounds, all_kernels, rows);
    if (rounds.role == Role::kernel ? compares_outputs : has_output(rounds))
      maker.add_outputs(rounds, process, rows);
  }
  if (std::ranges::any_of(cases, &CaseRounds::is_replayed))
    complete_replayed_rows(std::span(rows).subspan(first), run.plan.settings.threshold);
}

void add_unchanged_rows(const Run& run, size_t benchmark, Rows& rows) {
  for (size_t variant = 0; variant < run.plan.variants.size(); ++variant) {
    Row& row = rows.emplace_back(
        Row{run.plan.benchmarks[benchmark].name, std::string(kProcessCase), run.plan.variants[variant].name});
    row.role = Role::process;
    row.verdict = variant == baseline_index(run.plan) ? Verdict::baseline : Verdict::same;
    if (row.verdict == Verdict::same) row.reasons = {Remark::unchanged_program};
  }
}

size_t count_tests(const std::vector<CaseRounds>& cases) {
  return cases.size() * (std::ranges::any_of(cases, &CaseRounds::is_replayed) ? kTestsOfReplayedCase : 1);
}

SequentialTest runtime_test(const Plan& plan, size_t runnable, size_t tests) {
  return shared_test(kRuntimeRisk, runnable * tests * (plan.variants.size() - 1));
}

size_t count_runnable(const Run& run) {
  size_t count = 0;
  for (size_t benchmark = 0; benchmark < run.plan.benchmarks.size(); ++benchmark) {
    count += is_runnable(run, benchmark) ? 1 : 0;
  }
  return count;
}

}  // namespace cubench
