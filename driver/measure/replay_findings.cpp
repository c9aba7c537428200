#include "measure/replay_findings.hpp"

#include "base/format.hpp"
#include "inspect/kernel_name.hpp"
#include "stats/describe.hpp"

namespace cubench {
namespace {

bool are_alike(const Fingerprint& one, const Fingerprint& other, const KernelEvidence& evidence) {
  const std::vector<ParameterType>& parameters = evidence.planned.parameters;
  const bool compares_all = evidence.planned.sides.at(evidence.position).other_arguments;
  if (one.launches != other.launches || one.shapes != other.shapes ||
      one.arguments.size() != other.arguments.size())
    return false;
  for (size_t i = 0; i < one.arguments.size(); ++i) {
    const auto kind =
        parameters.size() == one.arguments.size() ? parameters[i].kind : ParameterType::Kind::other;
    const bool matters =
        compares_all ? kind != ParameterType::Kind::pointer : kind == ParameterType::Kind::integer;
    if (matters && one.arguments[i] != other.arguments[i]) return false;
  }
  return true;
}

Obstacle obstacle_in(const KernelJournal& journal, int variant) {
  for (const int whose : {variant, kNoVariant}) {
    if (const auto found = journal.obstacles.find(whose); found != journal.obstacles.end())
      return found->second;
  }
  return Obstacle::none;
}

// Page faults, and kernels that run beside it, can make a launch far longer in the program.
bool is_unlike_program(const KernelEvidence& evidence) {
  constexpr double kFactor = 1.5;
  constexpr Seconds kColdStart{10e-6};
  const int profiled = static_cast<int>(evidence.planned.sides.begin()->first);
  Sample shares;
  for (const ReplayRound& round : evidence.journal.rounds) {
    if (!round.times.contains(profiled)) return false;
    shares.push_back((round.times.at(profiled) + kColdStart.count()) /
                     (round.time_in_program + kColdStart).count());
  }
  return mean(shares) < 1 / kFactor || median(shares) > kFactor;
}

}  // namespace

bool is_launched_alike(const KernelEvidence& evidence) {
  const TracedKernel& one = evidence.baseline;
  const TracedKernel& other = evidence.variant;
  if (!evidence.is_partial) return are_alike(one.fingerprint, other.fingerprint, evidence);
  const size_t common = std::min(one.early.size(), other.early.size());
  return common > 0 && are_alike(one.early[common - 1], other.early[common - 1], evidence);
}

bool judge_replay(const KernelEvidence& evidence, CaseResult& result) {
  const PlannedSide& side = evidence.planned.sides.at(evidence.position);
  const int variant = static_cast<int>(evidence.position);
  const KernelJournal& journal = evidence.journal;
  const bool is_alike = is_launched_alike(evidence);
  // A wrong kernel may well change what is launched later, so the first launch decides whether it is to
  // blame.
  const bool began_alike = !evidence.baseline.early.empty() && !evidence.variant.early.empty() &&
                           are_alike(evidence.baseline.early[0], evidence.variant.early[0], evidence);
  const bool must_agree = side.same_source && began_alike && !evidence.may_differ;
  result.same_code = side.same_code;
  if (side.unchanged) {
    result.unchanged = is_alike;
    result.obstacle = is_alike ? Obstacle::none : Obstacle::other_launches;
    return false;
  }

  if (const auto found = journal.outputs.find(variant); found != journal.outputs.end())
    result.output = found->second;
  if (result.output && result.output->agreement == Agreement::wrong && result.output->is_guess &&
      evidence.is_vouched_for && side.same_source) {
    result.output->agreement = Agreement::unstable;  // padding, or scratch values that nothing reads
    result.output->flaw = Flaw::none;
  }
  const bool differs = result.output && result.output->agreement == Agreement::wrong;
  const std::string kernel = base_name(evidence.variant.names.at(0));
  if (differs && must_agree) {
    result.status = Status::wrong;
    result.message = "the kernel " + kernel + " writes wrong values";
    return false;
  }
  if (side.broke_replay && side.same_source && is_alike) {
    result.status = Status::failed;
    result.message = formatted("the kernel {} {} on the baseline's data", kernel,
                               side.obstacle == Obstacle::hung ? "does not end" : "faults");
    return false;
  }

  const Obstacle found = side.obstacle != Obstacle::none ? side.obstacle : obstacle_in(journal, variant);
  const bool has_rounds = std::ranges::any_of(
      journal.rounds, [&](const ReplayRound& round) { return round.times.contains(variant); });
  result.obstacle = found == Obstacle::old_tools || found == Obstacle::several_gpus ? found
                    : !is_alike                                                     ? Obstacle::other_launches
                    : differs                                                       ? Obstacle::other_results
                    : found != Obstacle::none                                       ? found
                    : !has_rounds                                                   ? journal.setback
                    : is_unlike_program(evidence)                                   ? Obstacle::unlike_program
                                                                                    : Obstacle::none;
  if (differs || (!is_alike && !must_agree)) result.output.reset();
  return result.obstacle == Obstacle::none;
}

}  // namespace cubench
