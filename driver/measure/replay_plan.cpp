#include "measure/replay_plan.hpp"

#include "analyze/replayed.hpp"
#include "analyze/rounds.hpp"
#include "base/format.hpp"
#include "measure/kernel_traits.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

// What a program's replays may take, beyond the fewest launches that a verdict needs. Half is planned as
// rounds, and half is kept for kernels that turn out noisy.
constexpr Seconds kAllowanceOfProgram{1.2};
constexpr double kAllowanceOfRuns = 0.15;
// Approximate functions are good to a few units in the last place, but not near their zeros and poles.
constexpr float kToleranceOfApproximations = 2e-2F;

// CUB's kernels keep their names from one toolkit to the next, but not their text.
bool is_toolkits_own(const std::string& name) {
  return contains(name, "cub::") || contains(name, "thrust::");
}

// They wait for other ranks.
bool is_nccls(const std::string& name) {
  return name.starts_with("ncclDevKernel") || name.starts_with("ncclKernel");
}

class Planner {
 public:
  explicit Planner(const ReplayRequest& request)
      : request_(request),
        baseline_(request.run.plan.variants[baseline_index(request.run.plan)]),
        baseline_traits_(request.run.folder, request.baseline) {
    for (const TracedVariant& traced : request.variants) {
      traits_.emplace_back(request.run.folder, traced.build);
      same_source_.push_back(have_same_source(baseline_, traced.variant));
    }
  }

  ReplayPlan plan() && {
    std::map<std::string, const TracedKernel*> profiles;  // from the first variant that launches each
    for (const TracedVariant& traced : request_.variants) {
      for (const auto& [name, kernel] : traced.trace.kernels) profiles.emplace(name, &kernel);
    }
    std::vector<std::pair<std::string, const TracedKernel*>> longest_first(profiles.begin(), profiles.end());
    std::ranges::stable_sort(longest_first, std::greater(),
                             [](const auto& entry) { return entry.second->time; });
    Seconds total{};
    for (const auto& [name, kernel] : profiles) total += kernel->time;

    Seconds before{};
    for (const auto& [name, profile] : longest_first) {
      PlannedKernel& kernel = plan_.kernels.emplace_back(describe(name));
      // Half of the allowance goes by time, and half to every kernel alike.
      kernel.allowance =
          allowance() * ((profile->time / total) + (1.0 / static_cast<double>(profiles.size()))) / 2;
      if (request_.is_wanted(name)) choose(kernel, *profile, before / total >= 1 - kMinorShare);
      before += profile->time;
    }
    plan_.aliases = baseline_traits_.variables();
    for (const BuildTraits& traits : traits_)
      plan_.aliases.insert(traits.variables().begin(), traits.variables().end());
    std::erase_if(plan_.aliases, [](const auto& alias) { return alias.first == alias.second; });
    return std::move(plan_);
  }

 private:
  [[nodiscard]] Seconds allowance() const {
    Seconds runs = request_.variants[0].wall;  // stands for the baseline's
    for (const TracedVariant& traced : request_.variants) runs += traced.wall;
    return std::min(request_.effort * (kAllowanceOfProgram + (kAllowanceOfRuns * runs)), request_.most_time);
  }

  PlannedKernel describe(const std::string& name) {
    const KernelTraits base = baseline_traits_.of(name);
    PlannedKernel kernel{name, base.names, parameter_types(name), base.leeway, !base.names.empty()};
    const Benchmark& benchmark =
        *std::ranges::find(request_.run.plan.benchmarks, request_.baseline.benchmark, &Benchmark::name);

    for (size_t i = 0; i < request_.variants.size(); ++i) {
      const TracedVariant& traced = request_.variants[i];
      const auto launched = traced.trace.kernels.find(name);
      if (launched == traced.trace.kernels.end()) continue;
      const KernelTraits traits = traits_[i].of(name);
      for (const std::string& mangled : launched->second.names) append_new(kernel.baseline_names, mangled);
      kernel.leeway = joint_leeway(kernel.leeway, traits.leeway);

      PlannedSide& side = kernel.sides[i];
      side.tolerance =
          std::max(static_cast<float>(benchmark.tolerance),
                   traits.approximations != base.approximations ? kToleranceOfApproximations : 0);
      const bool same_toolkit = traced.variant.toolkit == baseline_.toolkit;
      side.same_source = same_source_[i] && kernel.is_own && (same_toolkit || !is_toolkits_own(name));
      side.other_arguments = kernel.is_own && !same_source_[i];
      side.same_code = side.same_source && traits.identities == base.identities;
      side.unchanged = kernel.is_own && traits.identities == base.identities && !base.calls_indirectly &&
                       differ_only_in_revision(baseline_.spec, traced.variant.spec) &&
                       request_.run.plan.settings.method == MethodChoice::automatic;
      const bool has_namesakes = launched->second.names.size() > 1 || base.identities.size() > 1;
      side.obstacle = !benchmark.launcher.empty() || benchmark.multi_gpu || is_nccls(name)
                          ? Obstacle::several_gpus
                      : !traced.trace.is_recorded                        ? Obstacle::old_tools
                      : base.calls_indirectly || traits.calls_indirectly ? Obstacle::function_pointer
                      : launched->second.cubin.empty() || has_namesakes  ? Obstacle::no_code
                                                                         : Obstacle::none;
    }
    return kernel;
  }

  // A verdict is worth its fewest rounds whatever they take, unless the kernel is a minor one. Later looks
  // forgive stray rounds, so they are planned where they are cheap.
  void choose(PlannedKernel& kernel, const TracedKernel& profile, bool is_minor) {
    constexpr size_t kLastLook = 3;
    constexpr Seconds kOverhead{1e-3};  // of a round, for each build
    constexpr double kLaunchesForPrecision = 4;
    const auto is_free = [](const auto& side) { return side.second.is_replayed(); };
    if (std::ranges::none_of(kernel.sides, is_free)) return;
    std::vector<SampledLaunch> sample = profile.sample;
    // A baseline that is stopped as early, and held on the way, does not get as far.
    if (request_.variants[0].trace.is_partial && profile.fingerprint.launches > 1)
      std::erase_if(sample, [&](const SampledLaunch& launch) {
        return launch.number > profile.fingerprint.launches / 2;
      });
    const double builds = 1 + static_cast<double>(std::ranges::count_if(kernel.sides, is_free));
    const Seconds least = builds * (time_of_round(sample) + kOverhead);
    const Seconds ample = builds * ((kLaunchesForPrecision * time_of_round(sample)) + kOverhead);

    size_t rounds = request_.test.look(least * request_.test.look(1) <= kernel.allowance ? 1 : 0);
    for (size_t look = 2; look <= kLastLook; ++look) {
      if (ample * request_.test.look(look) <= kernel.allowance / 2) rounds = request_.test.look(look);
    }
    kernel.may_end_early = request_.effort == 1 && least * rounds > kernel.allowance;
    if (is_minor && least * rounds > kernel.allowance) rounds = 1;
    rounds = std::clamp<size_t>(static_cast<size_t>(std::max((request_.most_time - planned_) / least, 0.0)),
                                1, rounds);
    planned_ += least * rounds;
    kernel.launches = choose_launches(sample, static_cast<int>(rounds), request_.seed + plan_.kernels.size());
  }

  const ReplayRequest& request_;
  const Variant& baseline_;
  BuildTraits baseline_traits_;
  std::vector<BuildTraits> traits_;
  std::vector<bool> same_source_;
  ReplayPlan plan_;
  Seconds planned_{};
};

// Work that takes this much longer than it did under a variant is taken to be waiting for something.
Seconds patience_with(Seconds work) {
  return Seconds(1) + (30 * work);
}

std::string orders_for(const PlannedKernel& kernel, size_t id, const ReplayRequest& request) {
  Seconds longest{};
  std::string details;
  for (const std::string& name : kernel.baseline_names) details += formatted("name {}\n", name);
  for (const ParameterType& type : kernel.parameters)
    details += formatted("argument {} {:d} {:d}\n", static_cast<int>(type.points_to),
                         type.kind == ParameterType::Kind::pointer, type.is_writable);
  bool has_side = false;
  for (const auto& [position, side] : kernel.sides) {
    if (!side.is_replayed()) continue;
    const TracedKernel& traced = request.variants[position].trace.kernels.at(kernel.name);
    details +=
        formatted("side {} {} {} {}\n", position, side.tolerance, traced.names.at(0), traced.cubin.string());
    for (const SampledLaunch& launch : traced.sample) longest = std::max(longest, launch.time);
    has_side = true;
  }
  for (const auto& [number, launch] : kernel.launches)
    details += formatted("visit {} {} {}\n", number, launch.rounds, launch.time.count());
  if (!has_side || kernel.launches.empty()) return "";
  const Leeway& leeway = kernel.leeway;
  return formatted("kernel {} {:d} {:d} {:d} {:d} {:d} {:d} {:d} {} {}\n{}", id, leeway.f16, leeway.bf16,
                   leeway.f32, leeway.f64, leeway.atomics, kernel.may_end_early,
                   kernel.may_poison && kernel.is_own && !leeway.atomics, kernel.allowance.count(),
                   patience_with(longest).count(), details);
}

}  // namespace

ReplayPlan plan_replay(const ReplayRequest& request) {
  return Planner(request).plan();
}

std::string replay_orders(const ReplayPlan& plan, const ReplayRequest& request) {
  std::string kernels;
  for (size_t id = 0; id < plan.kernels.size(); ++id) kernels += orders_for(plan.kernels[id], id, request);
  if (kernels.empty()) return "";
  Seconds work{};
  for (const CaseResult& result : request.variants[0].trace.results)
    work += result.secondary && result.launches > 0 ? result.time : Seconds{};
  std::string orders = formatted("replay {} {} {}\n", request.run.plan.settings.threshold, request.seed,
                                 patience_with(work).count());
  for (const std::string& arch : request.run.plan.archs)
    orders += formatted("helpers {}\n", file_in_run(request.run.folder, replay_kernels_file(arch)).string());
  for (const auto& [mangled, readable] : plan.aliases)
    orders += formatted("alias {} {}\n", mangled, readable);
  return orders + kernels;
}

}  // namespace cubench
