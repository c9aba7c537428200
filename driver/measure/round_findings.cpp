#include "measure/round_findings.hpp"

#include <random>
#include <ranges>

#include "measure/kernel_traits.hpp"
#include "measure/replay_findings.hpp"

namespace cubench {
namespace {

bool agrees(const OutputCheck& check) {
  return check.agreement <= Agreement::close;
}

bool is_bad(const CaseResult& result) {
  return result.status == Status::wrong || result.status == Status::failed;
}

// What the comparison of a variant's kernels leaves to the comparison of its copies.
struct Gaps {
  bool has_unchecked_kernel = false;
  bool saw_a_write = false;
  bool has_other_work = false;  // some kernel is launched otherwise, or is from another source
  bool has_other_code = false;
  bool has_race = false;
  Leeway leeway{};

  [[nodiscard]] bool any() const { return has_unchecked_kernel || has_other_work || !saw_a_write; }
};

// The variants' positions whose rounds count, by kernel.
using Counted = std::map<size_t, std::vector<size_t>>;

class VariantJudge {
 public:
  VariantJudge(const RoundEvidence& evidence, size_t position)
      : evidence_(evidence),
        position_(position),
        run_(*evidence.others[position]),
        trial_(run_.pending.trial) {}

  void judge(Counted& counted) {
    for (const PlannedKernel& kernel : evidence_.plan.kernels) {
      const auto side = kernel.sides.find(position_);
      if (side == kernel.sides.end()) continue;
      gaps_.leeway = joint_leeway(gaps_.leeway, kernel.leeway);
      gaps_.leeway.tolerance = std::max(gaps_.leeway.tolerance, side->second.tolerance);
    }
    const Trace& base = evidence_.baseline.trace;
    if (!evidence_.is_partial)
      copies_ = compare_downloads(base.downloads, run_.trace.downloads, gaps_.leeway);
    gaps_.has_other_work = gaps_.has_other_code =
        !std::ranges::equal(std::views::keys(base.kernels), std::views::keys(run_.trace.kernels));
    for (size_t id = 0; id < evidence_.plan.kernels.size(); ++id) {
      if (judge_kernel(id)) counted[id].push_back(position_);
    }
    trial_.agrees = !evidence_.is_partial && (!gaps_.any() || copies_agree());
    if (gaps_.any() && evidence_.compares_copies && std::ranges::none_of(trial_.results, is_bad))
      judge_copies();
    spread_failure();
  }

 private:
  [[nodiscard]] bool copies_agree() const { return !copies_.empty() && std::ranges::all_of(copies_, agrees); }

  // Returns whether its rounds count.
  bool judge_kernel(size_t id) {
    static const KernelJournal never_held;
    const PlannedKernel& kernel = evidence_.plan.kernels[id];
    const auto base = evidence_.baseline.trace.kernels.find(kernel.name);
    CaseResult* result = kernel.sides.contains(position_) ? result_named(trial_, kernel.name) : nullptr;
    if (result == nullptr || base == evidence_.baseline.trace.kernels.end()) return false;
    const auto journal = evidence_.journal.kernels.find(id);
    const KernelEvidence found{
        .planned = kernel,
        .position = position_,
        .journal = journal != evidence_.journal.kernels.end() ? journal->second : never_held,
        .baseline = base->second,
        .variant = run_.trace.kernels.at(kernel.name),
        .is_partial = evidence_.is_partial,
        .may_differ = run_.benchmark().may_differ,
        .is_vouched_for = !trial_.unchecked || copies_agree()};
    const bool counts = evidence_.request.is_wanted(kernel.name) && judge_replay(found, *result);

    const PlannedSide& side = kernel.sides.at(position_);
    const bool is_checked = result->output && agrees(*result->output);
    gaps_.saw_a_write = gaps_.saw_a_write || (is_checked && result->output->changed_memory);
    gaps_.has_race = gaps_.has_race || (result->output && result->output->agreement == Agreement::unstable);
    // A library's kernel is the same under every variant, unless replay has shown otherwise.
    if (!kernel.is_own && result->obstacle != Obstacle::other_results) return counts;
    gaps_.has_other_code = gaps_.has_other_code || !side.same_code;
    gaps_.has_unchecked_kernel = gaps_.has_unchecked_kernel || !is_checked;
    gaps_.has_other_work =
        gaps_.has_other_work || (!is_checked && (!side.same_source || !is_launched_alike(found)));
    return counts;
  }

  // Over a whole program, another compiler's rounding can grow to any size, and so can the effect of a race.
  [[nodiscard]] bool must_copy_the_same() const {
    const Plan& plan = evidence_.round.run.plan;
    const Variant& variant = evidence_.request.variants[position_].variant;
    const Variant& base = plan.variants[baseline_index(plan)];
    const bool rounds_alike =
        !gaps_.leeway.rounds() ||
        (variant.compiler == base.compiler && variant.version == base.version && variant.flags == base.flags);
    return !run_.benchmark().may_differ && trial_.unchecked && gaps_.has_other_code && !gaps_.has_race &&
           (gaps_.has_other_work || rounds_alike);
  }

  // A copy is wrong only if both programs repeat it. The baseline's two runs lie between the variant's two,
  // so a seed from the clock cannot be the same in both pairs and differ between them.
  void judge_copies() {
    CaseResult* process = result_named(trial_, kProcessCase);
    if (process == nullptr || copies_.empty()) return;
    const auto has_wrong = [&] {
      return std::ranges::find(copies_, Agreement::wrong, &OutputCheck::agreement) != copies_.end();
    };
    if (has_wrong() && !must_copy_the_same()) return;
    for (ProgramRun* repeated : {&evidence_.baseline, &run_}) {
      if (has_wrong())
        excuse_unrepeated(repeated->trace.downloads, evidence_.downloads_again(*repeated), gaps_.leeway,
                          copies_);
    }
    process->output.emplace();
    for (const OutputCheck& copy : copies_) process->output->add(copy);
    if (!has_wrong()) return;
    process->status = Status::wrong;
    process->message = "it copies other values back than the baseline; if it should, set may_differ = true";
  }

  // A program with a bad kernel has no right to a time of its own.
  void spread_failure() {
    const auto bad = std::ranges::find_if(trial_.results, is_bad);
    if (bad == trial_.results.end()) return;
    const CaseResult whole = without_time(kProcessCase, bad->status, bad->message);
    trial_.agrees = trial_.unchecked = false;
    if (CaseResult* process = result_named(trial_, kProcessCase)) {
      process->status = whole.status;
      process->message = whole.message;
    } else {
      trial_.results.push_back(whole);
    }
  }

  const RoundEvidence& evidence_;
  size_t position_;
  ProgramRun& run_;
  Trial& trial_;
  std::vector<OutputCheck> copies_;
  Gaps gaps_;
};

// The test takes rounds in their order, and looks at the first few alone; so they must not be the run's
// first.
void record_rounds(const RoundEvidence& evidence, const Counted& counted) {
  std::mt19937_64 random(evidence.round.seed);
  for (const auto& [id, positions] : counted) {
    std::vector<ReplayRound> rounds = evidence.journal.kernels.at(id).rounds;
    std::shuffle(rounds.begin(), rounds.end(), random);
    const auto record = [&, &name = evidence.plan.kernels[id].name](ProgramRun& run, int variant) {
      CaseResult* result = result_named(run.pending.trial, name);
      for (ReplayRound& round : rounds) result->replayed.push_back(round.times[variant]);
    };
    record(evidence.baseline, kNoVariant);
    result_named(evidence.baseline.pending.trial, evidence.plan.kernels[id].name)->same_code = true;
    for (const size_t position : positions) record(*evidence.others[position], static_cast<int>(position));
  }
}

}  // namespace

void record_findings(const RoundEvidence& evidence) {
  Counted counted;
  for (size_t position = 0; position < evidence.others.size(); ++position)
    VariantJudge(evidence, position).judge(counted);
  record_rounds(evidence, counted);
}

CaseResult* result_named(Trial& trial, std::string_view name) {
  const auto is_it = [&](const CaseResult& result) {
    return result.name == name && result.timer != "program";
  };
  auto found = std::ranges::find_if(trial.results, is_it);
  if (found == trial.results.end())
    found =
        std::ranges::find(trial.results, std::string(name) + std::string(kKernelSuffix), &CaseResult::name);
  return found != trial.results.end() ? &*found : nullptr;
}

}  // namespace cubench
