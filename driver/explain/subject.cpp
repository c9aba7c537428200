#include "explain/subject.hpp"

#include <set>

#include "analyze/gates.hpp"
#include "analyze/rounds.hpp"
#include "base/error.hpp"
#include "inspect/kernel_name.hpp"

namespace cubench {
namespace {

bool launches(const CaseRounds& rounds, const KernelGroup& group) {
  bool measured = false;
  for (size_t variant = 0; variant < group.kernels.size(); ++variant) {
    const Strings& launched = rounds.variants[variant].kernels;
    measured = measured || !launched.empty();
    if (group.kernels[variant] != nullptr && has(launched, group.kernels[variant]->name)) return true;
  }
  // Before a case is measured, a kernel that is named for its operation is the best guess.
  return !measured && selects(rounds.name.substr(0, rounds.name.find('/')), "", group.item);
}

// A project's kernel is listed again for each of its programs. It is explained where it was timed, else once.
std::vector<Subject> without_repeats(const std::vector<Subject>& subjects) {
  const auto identity = [](const Subject& subject) {
    const Benchmark& own = subject.run.plan.benchmarks[subject.benchmark];
    return std::tuple(own.part_of.empty() ? own.name : own.part_of, subject.group.source,
                      subject.before().name, subject.group.arch, subject.variant);
  };
  std::set<decltype(identity(subjects[0]))> seen;
  for (const Subject& subject : subjects) {
    if (!subject.cases.empty()) seen.insert(identity(subject));
  }
  std::vector<Subject> kept;
  for (const Subject& subject : subjects) {
    if (!subject.cases.empty() || seen.insert(identity(subject)).second) kept.push_back(subject);
  }
  return kept;
}

}  // namespace

std::vector<Subject> find_subjects(const Run& run, const std::string& item, const std::string& variant_name) {
  Plan named = run.plan;
  named.settings.baseline = variant_name;
  const size_t only = variant_name.empty() ? SIZE_MAX : baseline_index(named);
  const size_t baseline = baseline_index(run.plan);
  const std::vector<Trials> trials = trials_by_benchmark(run);
  std::vector<Subject> subjects;
  Strings known;
  bool matched = false;
  for (size_t benchmark = 0; benchmark < run.plan.benchmarks.size() && !run.builds.empty(); ++benchmark) {
    const std::string& name = run.plan.benchmarks[benchmark].name;
    const std::vector<CaseRounds> cases = collect_rounds(run, benchmark, trials[benchmark]);
    const auto is_named = [&](const CaseRounds& rounds) {
      return selects(item, name, rounds.name) || selects(item + "/*", "", rounds.name);
    };
    matched = matched || std::any_of(cases.begin(), cases.end(), is_named);
    for (const KernelGroup& group : pair_kernels(run, benchmark)) {
      const bool kernel_named = selects(item, name, group.item);
      matched = matched || kernel_named;
      Strings launchers;
      for (const CaseRounds& rounds : cases) {
        if ((kernel_named || is_named(rounds)) && launches(rounds, group)) launchers.push_back(rounds.name);
      }
      for (size_t variant = 0; variant < group.kernels.size(); ++variant) {
        if (group.kernels[variant] == nullptr) continue;
        append_new(known, base_name(group.kernels[variant]->name));
        const bool wanted = variant != baseline && (only == SIZE_MAX || only == variant) &&
                            group.kernels[baseline] != nullptr && !group.kernels[baseline]->is_ptx_only() &&
                            !group.kernels[variant]->is_ptx_only();
        if (wanted && (kernel_named || !launchers.empty()))
          subjects.push_back({run, benchmark, baseline, variant, group, launchers});
      }
    }
  }
  if (!subjects.empty()) return without_repeats(subjects);
  if (matched) {
    bad_input(
        "{} leads to no kernel that both the baseline and another variant have machine code for; a case's "
        "kernels are known "
        "once it is measured",
        item);
  }
  bad_input("no case or kernel matches {}{} (kernels: {})", item, did_you_mean(item, known),
            shortened(join(known, ", "), 300));
}

}  // namespace cubench
