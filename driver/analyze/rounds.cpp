#include "analyze/rounds.hpp"

#include <set>
#include <unordered_map>

#include "analyze/rules.hpp"
#include "base/error.hpp"

namespace cubench {
namespace {

int gravity(Status status) {
  switch (status) {
    case Status::wrong:
      return 3;
    case Status::failed:
      return 2;
    case Status::skipped:
      return 1;
    default:
      return 0;
  }
}

void worsen(Series& series, Status status, const std::string& message) {
  if (gravity(status) <= gravity(series.status)) return;
  series.status = status;
  series.message = message;
}

void record(Series& series, const CaseResult& result, int round, bool spoiled) {
  series.seen = true;
  worsen(series, result.status, result.message);
  for (const std::string& kernel : result.kernels) append_new(series.kernels, kernel);
  if (result.output && !spoiled)
    (series.output ? *series.output : series.output.emplace()).add(*result.output);
  if (!spoiled && (result.obstacle != Obstacle::none || !result.replayed.empty()))
    series.obstacle = result.obstacle;
  if (result.status != Status::ok) return;
  series.latest = result;
  series.noises.push_back(result.noise);
  if (spoiled) return;
  const double resolution = result.resolution.count();
  series.resolution = series.times.empty() ? resolution : std::min(series.resolution, resolution);
  series.times[round] = result.time.count();
  series.unchanged = series.unchanged || result.unchanged;
  if (result.replayed.empty()) return;
  series.replayed[round] = result.replayed;
  series.same_code = result.same_code;
}

void prefer_undisturbed(const std::set<int>& held, CaseRounds& rounds) {
  const auto is_held = [&](const auto& time) { return held.contains(time.first); };
  const auto has_others = [&](const Series& series) {
    return series.status != Status::ok || !std::ranges::all_of(series.times, is_held);
  };
  if (rounds.role == Role::printed || !std::ranges::all_of(rounds.variants, has_others)) return;
  for (Series& series : rounds.variants) std::erase_if(series.times, is_held);
}

bool any_build(const Run& run, size_t benchmark, bool (*test)(const Build&)) {
  for (size_t variant = 0; variant < run.plan.variants.size(); ++variant) {
    if (test(run.build(benchmark, variant))) return true;
  }
  return false;
}

bool lists_cases(const Run& run, size_t benchmark) {
  return any_build(run, benchmark, [](const Build& build) { return build.lists_cases(); });
}

Role role_of(const CaseRounds& rounds, bool is_whole_program) {
  if (rounds.name == kProcessCase) return Role::process;
  if (rounds.name == kAllKernelsCase) return Role::all_kernels;
  if (rounds.secondary) return Role::other_total;
  if (!is_whole_program) return Role::separate;
  const auto is_traced = [](const Series& series) { return !series.kernels.empty(); };
  return std::ranges::any_of(rounds.variants, is_traced) ? Role::kernel : Role::printed;
}

// Whether the variants that were traced launched each kernel equally often.
bool launch_alike(const std::vector<CaseRounds>& cases, const CaseRounds& all_kernels) {
  return std::all_of(cases.begin(), cases.end(), [&](const CaseRounds& rounds) {
    std::set<std::int64_t> launches;
    for (size_t variant = 0; variant < rounds.variants.size(); ++variant) {
      if (!all_kernels.variants[variant].times.empty() && rounds.variants[variant].status == Status::ok)
        launches.insert(rounds.variants[variant].latest.launches);
    }
    return rounds.secondary || launches.size() <= 1;
  });
}

std::string_view stem_of(std::string_view name) {
  return name.substr(0, name.rfind('/'));
}

// The listed case whose stem `filter` gives another size, with that size.
std::optional<std::string> resized(const std::string& filter, const Strings& listed) {
  const size_t slash = filter.rfind('/');
  if (slash == std::string::npos || slash + 1 == filter.size()) return std::nullopt;
  if (filter.find_first_not_of("0123456789x", slash + 1) != std::string::npos) return std::nullopt;
  const bool known = std::any_of(listed.begin(), listed.end(),
                                 [&](const std::string& name) { return stem_of(name) == stem_of(filter); });
  return known ? std::optional(filter) : std::nullopt;
}

// A benchmark's cases as its programs list them.
struct ListedCases {
  Strings usual;  // the default ones, or all with --full
  Strings all;
};

ListedCases listed_by_builds(const Run& run, size_t benchmark) {
  ListedCases listed;
  std::set<std::string> seen;
  for (size_t variant = 0; variant < run.plan.variants.size(); ++variant) {
    const Build& build = run.build(benchmark, variant);
    for (const Strings* cases : {&build.cases, &build.full_cases}) {
      for (const std::string& item : *cases) {
        if (!seen.insert(item).second) continue;
        listed.all.push_back(item);
        if (cases == &build.cases || run.plan.settings.full) listed.usual.push_back(item);
      }
    }
  }
  return listed;
}

Strings selected_by(const std::string& filter, const std::string& benchmark, const ListedCases& listed) {
  const auto matches = [&](const std::string& item) { return selects(filter, benchmark, item); };
  Strings found;
  std::ranges::copy_if(listed.usual, std::back_inserter(found), matches);
  if (found.empty()) std::ranges::copy_if(listed.all, std::back_inserter(found), matches);
  const std::string bare = filter.starts_with(benchmark + "/") ? filter.substr(benchmark.size() + 1) : filter;
  if (const auto sized = resized(bare, listed.all); sized && found.empty()) found.push_back(*sized);
  return found;
}

// The cases that a benchmark's programs named as they ran; nothing unless one of them ran to its end.
std::optional<ListedCases> named_by_trials(const Trials& trials) {
  std::set<std::string> names;
  bool has_run = false;
  for (const Trial* trial : trials) {
    for (const CaseResult& result : trial->results) {
      names.insert(result.name);
      has_run = has_run || result.name != kProcessCase || result.status == Status::ok;
    }
  }
  return has_run ? std::optional(ListedCases{{names.begin(), names.end()}, {}}) : std::nullopt;
}

}  // namespace

std::vector<Trials> trials_by_benchmark(const Run& run) {
  std::unordered_map<std::string, size_t> positions;
  for (const Benchmark& benchmark : run.plan.benchmarks) positions.emplace(benchmark.name, positions.size());
  std::vector<Trials> trials(run.plan.benchmarks.size());
  for (const Trial& trial : run.trials) {
    if (const auto found = positions.find(trial.benchmark); found != positions.end()) {
      trials[found->second].push_back(&trial);
    }
  }
  // A benchmark that was continued elsewhere has trials in several files.
  for (Trials& some : trials) {
    std::sort(some.begin(), some.end(),
              [](const Trial* a, const Trial* b) { return std::tie(a->round, a) < std::tie(b->round, b); });
    std::unordered_map<std::string_view, const Trial*> latest;
    for (const Trial* trial : some) latest[trial->variant] = trial;
    std::erase_if(
        some, [&](const Trial* trial) { return trial->was_blocked() && latest[trial->variant] != trial; });
  }
  return trials;
}

Strings selected_cases(const Run& run, size_t benchmark) {
  const ListedCases listed = listed_by_builds(run, benchmark);
  const std::string& name = run.plan.benchmarks[benchmark].name;
  const Filters filters(run.plan.settings.filters);
  Strings selected = filters.wanted.empty() ? listed.usual : Strings{};
  for (const std::string& filter : filters.wanted) {
    for (const std::string& item : selected_by(filter, name, listed)) append_new(selected, item);
  }
  std::erase_if(selected, [&](const std::string& item) { return filters.leaves_out(name, item); });
  return selected;
}

bool passes_filters(const Plan& plan, const std::string& benchmark, const std::string& item) {
  return Filters(plan.settings.filters).passes(benchmark, item);
}

Strings idle_filters(const Run& run) {
  Strings idle = Filters(run.plan.settings.filters).wanted;
  const std::vector<Trials> trials = trials_by_benchmark(run);
  for (size_t b = 0; b < trials.size() && !idle.empty(); ++b) {
    const std::optional<ListedCases> cases =
        lists_cases(run, b) ? listed_by_builds(run, b) : named_by_trials(trials[b]);
    const bool has_error = any_build(run, b, [](const Build& build) { return !build.error.empty(); });
    if (!cases && (wants_measuring(run, b) || is_unchanged(run, b) || has_error)) return {};
    std::erase_if(idle, [&](const std::string& filter) {
      const std::string& name = run.plan.benchmarks[b].name;
      return cases ? !selected_by(filter, name, *cases).empty() : glob_matches(filter, name);
    });
  }
  return idle;
}

bool is_unchecked(const Trials& trials) {
  std::set<std::string_view> doubted;
  for (const Trial* trial : trials) {
    if (trial->unchecked && trial->spoiled.empty()) doubted.insert(trial->variant);
  }
  for (const Trial* trial : trials) {
    if (trial->agrees) doubted.erase(trial->variant);
  }
  return !doubted.empty();
}

Verdict verdict_without_time(Status status) {
  return status == Status::wrong    ? Verdict::wrong
         : status == Status::failed ? Verdict::failed
                                    : Verdict::skipped;
}

std::vector<CaseRounds> collect_rounds(const Run& run, size_t benchmark, const Trials& trials) {
  const std::vector<Variant>& variants = run.plan.variants;
  std::vector<CaseRounds> cases;
  std::unordered_map<std::string, size_t> positions;
  const auto case_named = [&](const std::string& name) -> CaseRounds& {
    const auto [entry, added] = positions.emplace(name, cases.size());
    if (added) cases.push_back({name, false, std::vector<Series>(variants.size())});
    return cases[entry->second];
  };
  const Strings listed = selected_cases(run, benchmark);
  for (const std::string& name : listed) case_named(name);

  std::set<int> spoiled;
  std::set<int> held;
  std::set<std::string> once_selected;
  bool has_whole_round = false;
  for (const Trial* trial : trials) {
    if (trial->held) held.insert(trial->round);
    has_whole_round = has_whole_round || (!trial->partial && trial->spoiled.empty() && !trial->was_blocked());
    if (!trial->spoiled.empty()) spoiled.insert(trial->round);
    for (const CaseResult& result : trial->results) {
      if (!result.filtered_out) once_selected.insert(result.name);
    }
  }
  const std::string& name = run.plan.benchmarks[benchmark].name;
  for (const Trial* trial : trials) {
    const auto variant = std::ranges::find(variants, trial->variant, &Variant::name);
    if (variant == variants.end()) continue;
    const bool is_spoiled = spoiled.contains(trial->round);
    for (const CaseResult& result : trial->results) {
      // What spoiled the round may have caused the failure. If not, it comes again in the next.
      if (is_spoiled && result.status != Status::ok) continue;
      if (trial->partial && has_whole_round && result.status == Status::ok) continue;
      if (!once_selected.contains(result.name) && !passes_filters(run.plan, name, result.name)) continue;
      CaseRounds& rounds = case_named(result.name);
      rounds.secondary = rounds.secondary || result.secondary;
      rounds.is_partial = !has_whole_round && trial->partial;
      rounds.shared_context = trial->shared_context;
      record(rounds.variants[variant - variants.begin()], result, trial->round, is_spoiled);
    }
  }

  const bool has_list = lists_cases(run, benchmark);
  const bool is_whole_program =
      any_build(run, benchmark, [](const Build& build) { return build.kind == ProgramKind::plain; });
  for (size_t i = 0; i < cases.size(); ++i) {
    cases[i].role = role_of(cases[i], is_whole_program);
    if (!held.empty()) prefer_undisturbed(held, cases[i]);
    cases[i].is_selected =
        has_list ? i < listed.size() : cases[i].secondary || passes_filters(run.plan, name, cases[i].name);
  }
  // Where variants launch other kernels, or the same ones more often, only their sum tells the whole story.
  if (const auto all = positions.find(std::string(kAllKernelsCase)); all != positions.end()) {
    if (!launch_alike(cases, cases[all->second])) cases[all->second].secondary = false;
  }

  // A program that failed as a whole, or was never built, has no right to any of its times. But replay
  // ran its kernels on the baseline's data, so one wrong kernel does not taint the others there.
  const auto process = positions.find(std::string(kProcessCase));
  for (size_t variant = 0; variant < variants.size(); ++variant) {
    Series whole = process != positions.end() ? cases[process->second].variants[variant] : Series{};
    const std::string& error = run.build(benchmark, variant).error;
    if (!error.empty()) worsen(whole, Status::failed, error);
    const auto is_wrong_kernel = [&](const CaseRounds& rounds) {
      const std::optional<OutputCheck>& output = rounds.variants[variant].output;
      return output && output->agreement == Agreement::wrong && rounds.role != Role::process;
    };
    const bool has_wrong_kernel = std::ranges::any_of(cases, is_wrong_kernel);
    for (CaseRounds& rounds : cases) {
      Series& series = rounds.variants[variant];
      if (!has_wrong_kernel || series.replayed.empty()) worsen(series, whole.status, whole.message);
    }
  }
  return cases;
}

bool is_runnable(const Run& run, size_t benchmark) {
  return any_build(run, benchmark, [](const Build& build) { return build.has_program(); });
}

bool is_unchanged(const Run& run, size_t benchmark) {
  const std::vector<Variant>& variants = run.plan.variants;
  const Build& first = run.build(benchmark, 0);
  for (size_t variant = 1; variant < variants.size(); ++variant) {
    const Build& build = run.build(benchmark, variant);
    if (!differ_only_in_revision(variants[0].spec, variants[variant].spec) || !build.has_program() ||
        !build.does_same_work(first))
      return false;
  }
  return variants.size() > 1 && first.has_program() && run.plan.settings.method == MethodChoice::automatic;
}

bool wants_measuring(const Run& run, size_t benchmark) {
  if (!is_runnable(run, benchmark) || is_unchanged(run, benchmark)) return false;
  if (lists_cases(run, benchmark)) return !selected_cases(run, benchmark).empty();
  // Its cases are known only once it has run, so any filter may mean one, unless it names another benchmark.
  const std::string& name = run.plan.benchmarks[benchmark].name;
  const auto is_for_another = [&](const std::string& filter) {
    const auto names = [&](const std::string& some) {
      return filter == some || filter.starts_with(some + "/");
    };
    return !names(name) && filter != run.plan.benchmarks[benchmark].part_of &&
           std::ranges::any_of(run.plan.benchmarks, names, &Benchmark::name);
  };
  const Filters filters(run.plan.settings.filters);
  return !has(filters.unwanted, name) &&
         (filters.wanted.empty() || !std::ranges::all_of(filters.wanted, is_for_another));
}

size_t baseline_index(const Plan& plan) {
  if (plan.settings.baseline.empty()) return 0;
  Strings names;
  for (const Variant& variant : plan.variants) names.push_back(variant.name);
  auto found = std::find(names.begin(), names.end(), plan.settings.baseline);
  // `-t clang` is labelled clang-22, and answers to both.
  const auto has_version = [&](const std::string& name) {
    return name.starts_with(plan.settings.baseline + "-");
  };
  if (found == names.end() && std::count_if(names.begin(), names.end(), has_version) == 1) {
    found = std::find_if(names.begin(), names.end(), has_version);
  }
  if (found == names.end()) {
    bad_input("--baseline {}: no such variant; this run has {}", plan.settings.baseline, join(names, ", "));
  }
  return found - names.begin();
}

}  // namespace cubench
