#include "explain/quicker.hpp"

#include "analyze/comparison.hpp"
#include "base/error.hpp"
#include "base/progress.hpp"
#include "compile/revision.hpp"
#include "explain/remedies.hpp"
#include "explain/slow_sources.hpp"
#include "inspect/kernel_name.hpp"
#include "inspect/module.hpp"
#include "report/numbers.hpp"
#include "stats/pooled.hpp"
#include "toolchain/invoke.hpp"

namespace cubench {
namespace {

// A smaller saving is not worth a flag, nor a second round.
constexpr double kLeastSaving = 0.03;

struct Candidate {
  Strings flags;
  Toolchain toolchain;
  std::string error{};
  std::vector<CompiledKernel> kernels{};
  // A flag that spreads the work over threads saves only wall time.
  TimesByRound wall{};
  TimesByRound cpu{};
  PooledRatio ratio{};  // of the wall times
  std::optional<Interval> interval{};
  CodeEffect effect{};

  [[nodiscard]] bool seems_quicker() const { return error.empty() && ratio.ratio < 1 - kLeastSaving; }
  [[nodiscard]] bool is_quicker() const { return seems_quicker() && interval && interval->high < 1; }
};

class Trier {
 public:
  Trier(const Focus& focus, size_t variant)
      : focus_(focus), variant_(variant), recorded_(*compile_of(focus, variant)) {
    const Planned planned = plan_again(focus, {with_flags(focus.run, variant, {})}, false);
    benchmark_ = planned.plan.benchmarks[0];
    std::vector<Strings> all = flags_to_try("quicker", planned.plan.variants[0]);
    all.insert(all.begin(), Strings{});
    for (const Strings& flags : all) {
      Toolchain toolchain = at_revision(planned.toolchains[0], {benchmark_});
      append(toolchain.spec.flags, flags);
      candidates_.push_back({flags, toolchain});
    }
  }

  std::string text() && {
    constexpr int kMostRounds = 3;
    for (int round = 0; round < kMostRounds && take_round(round); ++round) judge();
    const std::string usual = quantity(median(usual_wall_), "s", 0.02);
    candidates_.erase(candidates_.begin());
    // A flag that harms the code never comes first, whatever it saves.
    std::ranges::stable_sort(candidates_, {}, [](const Candidate& each) {
      return std::tuple(!each.error.empty(), !each.seems_quicker(), each.effect.is_harmful(),
                        each.ratio.ratio);
    });
    std::string text = formatted("Quicker flags for {} under {}, which takes {}:\n", focus_.source,
                                 focus_.run.plan.variants[variant_].name, usual);
    std::vector<VariantSpec> to_measure{with_flags(focus_.run, variant_, {})};
    for (const Candidate& each : candidates_) {
      text += formatted("  {}: {}\n", join(each.flags, " "), outcome_of(each));
      if (each.seems_quicker() && each.effect.changed > 0)
        to_measure.push_back(with_flags(focus_.run, variant_, each.flags));
    }
    const auto best = std::ranges::find_if(
        candidates_, [](const Candidate& each) { return each.is_quicker() && !each.effect.is_harmful(); });
    text += best == candidates_.end()
                ? "No flag is certain to save time without harm to the code.\n"
                : formatted("Best without harm to the code: {}\n", join(best->flags, " "));
    return text + (to_measure.size() > 1 && has_program() ? measure_remedies(focus_, to_measure) : "");
  }

 private:
  [[nodiscard]] bool has_program() const {
    return std::ranges::any_of(focus_.run.builds, [&](const Build& build) {
      return build.has_program() && focus_.run.project_build(build).benchmark == benchmark_.name;
    });
  }

  std::optional<CompileSample> compile(Candidate& candidate) const {
    const TempFolder scratch;
    CompileRequest request = request_alone(benchmark_, candidate.toolchain, recorded_);
    request.object = scratch.path() / "object.o";
    const Invocation invocation = invoke_compiler(candidate.toolchain, request, scratch.path());
    candidate.error = invocation.error;
    if (!candidate.error.empty()) return std::nullopt;
    ObjectCode code;
    for (const Module& module : invocation.modules) code.add(inspect_module(module.stem));
    candidate.kernels = code.kernels;
    return invocation.sample;
  }

  // One at a time, since some take every core. False if none is left open.
  bool take_round(int round) {
    std::vector<Candidate*> open;
    for (Candidate& each : candidates_) {
      if (!each.flags.empty() && (round == 0 || (each.seems_quicker() && (round == 1 || !each.is_quicker()))))
        open.push_back(&each);
    }
    if (open.empty()) return false;
    Progress progress("trying flags", open.size());
    const std::optional<CompileSample> usual = compile(candidates_[0]);
    if (!usual) bad_input("{} no longer compiles: {}", focus_.source, candidates_[0].error);
    usual_wall_.push_back(usual->wall.count());
    for (Candidate* each : open) {
      if (const std::optional<CompileSample> sample = compile(*each)) {
        each->wall.times.push_back(sample->wall.count());
        each->wall.baseline.push_back(usual->wall.count());
        each->cpu.times.push_back(sample->cpu.count());
        each->cpu.baseline.push_back(usual->cpu.count());
        each->effect = effect_on_code(candidates_[0].kernels, each->kernels);
      }
      progress.step(join(each->flags, " "));
    }
    return true;
  }

  void judge() {
    constexpr double kRisk = 0.05;  // that any flag is said to save time, and does not
    std::vector<Candidate*> timed;
    std::vector<TimesByRound> times;
    for (Candidate& each : candidates_) {
      if (each.wall.times.empty()) continue;
      timed.push_back(&each);
      times.push_back(each.wall);
    }
    const std::vector<PooledRatio> ratios = pool_ratios(times);
    for (size_t i = 0; i < timed.size(); ++i) {
      timed[i]->ratio = ratios[i];
      timed[i]->interval = interval_of(ratios[i], kRisk / static_cast<double>(timed.size()));
    }
  }

  [[nodiscard]] std::string outcome_of(const Candidate& candidate) const {
    if (!candidate.error.empty()) return "does not build: " + shortened(candidate.error, 100);
    if (!candidate.seems_quicker()) return "saves nothing";
    const double ratio = candidate.ratio.ratio;
    const std::string change = candidate.is_quicker()
                                   ? change_text(ratio, candidate.interval->low, candidate.interval->high)
                                   : "about " + change_text(ratio, {}, {});
    const CodeEffect& effect = candidate.effect;
    Strings code{effect.changed == 0 ? "the same code" : counted(effect.changed, "kernel") + " changed"};
    if (effect.spills > 0) code.push_back("spills +" + quantity(effect.spills, "B"));
    if (effect.stack > 0) code.push_back("stack +" + quantity(effect.stack, "B"));
    if (effect.instructions > 1.01)
      code.push_back("instructions up to " + change_text(effect.instructions, {}, {}));
    return formatted("{} {} (wall time {}; CPU time {}); {}{}", candidate.is_quicker() ? "saves" : "may save",
                     quantity((1 - ratio) * median(usual_wall_), "s", 0.1), change,
                     change_text(mean(candidate.cpu.times) / mean(candidate.cpu.baseline), {}, {}),
                     effect.is_harmful() ? "HARMS THE CODE: " : "", join(code, ", "));
  }

  const Focus& focus_;
  size_t variant_;
  const Compile& recorded_;
  Benchmark benchmark_;
  std::vector<Candidate> candidates_;  // the first has no flags
  Sample usual_wall_;
};

}  // namespace

bool CodeEffect::is_harmful() const {
  constexpr double kMostGrowth = 1.1;
  return spills > 0 || stack > 0 || instructions > kMostGrowth;
}

CodeEffect effect_on_code(const std::vector<CompiledKernel>& before,
                          const std::vector<CompiledKernel>& after) {
  std::map<std::pair<std::string, std::string>, const Kernel*> earlier;
  for (const CompiledKernel& each : before)
    earlier[{readable_name(each.kernel.name), each.kernel.arch}] = &each.kernel;
  CodeEffect effect;
  for (const auto& [kernel, references] : after) {
    const Kernel* base = earlier[{readable_name(kernel.name), kernel.arch}];
    if (base != nullptr && base->code_identity() == kernel.code_identity()) continue;
    ++effect.changed;
    if (base == nullptr) continue;
    effect.spills += std::max(kernel.spill_stores - base->spill_stores, 0);
    effect.stack += std::max(kernel.stack - base->stack, 0);
    effect.instructions =
        std::max(effect.instructions, kernel.instructions / std::max<double>(base->instructions, 1));
  }
  return effect;
}

std::string try_quicker_flags(const Focus& focus, size_t variant) {
  return Trier(focus, variant).text();
}

}  // namespace cubench
