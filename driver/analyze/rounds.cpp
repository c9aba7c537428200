#include "analyze/rounds.hpp"

#include <set>
#include <unordered_map>

#include "analyze/gates.hpp"
#include "base/error.hpp"

namespace cubench {
namespace {

void worsen(Series& series, Status status, const std::string& message) {
  const auto gravity = [](Status s) { return s == Status::ok ? 0 : 4 - static_cast<int>(s); };
  if (gravity(status) <= gravity(series.status)) return;
  series.status = status;
  series.message = message;
}

void record(Series& series, const CaseResult& result, int round, bool spoiled) {
  series.seen = true;
  worsen(series, result.status, result.message);
  for (const std::string& kernel : result.kernels) append_new(series.kernels, kernel);
  if (result.status != Status::ok) return;
  series.latest = result;
  series.noises.push_back(result.noise);
  if (!spoiled) series.times[round] = result.time.count();
}

// Whether the variants that were traced launched each kernel equally often.
bool launch_alike(const std::vector<CaseRounds>& cases, const CaseRounds& all_kernels) {
  return std::all_of(cases.begin(), cases.end(), [&](const CaseRounds& rounds) {
    std::set<std::int64_t> launches;
    for (size_t variant = 0; variant < rounds.variants.size(); ++variant) {
      if (!all_kernels.variants[variant].times.empty())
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
  const Settings& settings = run.plan.settings;
  const std::string& name = run.plan.benchmarks[benchmark].name;
  Strings usual;
  Strings all;
  std::set<std::string> listed;
  for (size_t variant = 0; variant < run.plan.variants.size(); ++variant) {
    const Build& build = run.build(benchmark, variant);
    for (const Strings* cases : {&build.cases, &build.full_cases}) {
      for (const std::string& item : *cases) {
        if (!listed.insert(item).second) continue;
        all.push_back(item);
        if (cases == &build.cases || settings.full) usual.push_back(item);
      }
    }
  }
  if (settings.filters.empty()) return usual;
  Strings selected;
  for (const std::string& filter : settings.filters) {
    const auto matches = [&](const std::string& item) { return selects(filter, name, item); };
    Strings found;
    std::copy_if(usual.begin(), usual.end(), std::back_inserter(found), matches);
    if (found.empty()) std::copy_if(all.begin(), all.end(), std::back_inserter(found), matches);
    const std::string bare = filter.starts_with(name + "/") ? filter.substr(name.size() + 1) : filter;
    if (const auto sized = resized(bare, all); sized && found.empty()) found.push_back(*sized);
    for (const std::string& item : found) append_new(selected, item);
  }
  return selected;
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
  for (const std::string& name : selected_cases(run, benchmark)) case_named(name);

  std::set<int> spoiled;
  for (const Trial* trial : trials) {
    if (!trial->spoiled.empty()) spoiled.insert(trial->round);
  }
  for (const Trial* trial : trials) {
    const auto variant = std::find_if(variants.begin(), variants.end(),
                                      [&](const Variant& known) { return known.name == trial->variant; });
    if (variant == variants.end()) continue;
    for (const CaseResult& result : trial->results) {
      CaseRounds& rounds = case_named(result.name);
      rounds.secondary = rounds.secondary || result.secondary;
      record(rounds.variants[variant - variants.begin()], result, trial->round,
             spoiled.contains(trial->round));
    }
  }

  // Where variants launch other kernels, or the same ones more often, only their sum tells the whole story.
  if (const auto all = positions.find(std::string(kAllKernelsCase)); all != positions.end()) {
    if (!launch_alike(cases, cases[all->second])) cases[all->second].secondary = false;
  }

  // A program that failed as a whole, or was never built, has no right to any of its times.
  const auto process = positions.find(std::string(kProcessCase));
  for (size_t variant = 0; variant < variants.size(); ++variant) {
    Series whole = process != positions.end() ? cases[process->second].variants[variant] : Series{};
    const std::string& error = run.build(benchmark, variant).error;
    if (!error.empty()) worsen(whole, Status::failed, error);
    for (CaseRounds& rounds : cases) worsen(rounds.variants[variant], whole.status, whole.message);
  }
  return cases;
}

bool is_runnable(const Run& run, size_t benchmark) {
  for (size_t variant = 0; variant < run.plan.variants.size(); ++variant) {
    if (run.build(benchmark, variant).kind != ProgramKind::none) return true;
  }
  return false;
}

bool wants_measuring(const Run& run, size_t benchmark) {
  for (size_t variant = 0; variant < run.plan.variants.size(); ++variant) {
    const ProgramKind kind = run.build(benchmark, variant).kind;
    if (kind != ProgramKind::none)
      return kind != ProgramKind::harness || !selected_cases(run, benchmark).empty();
  }
  return false;
}

size_t baseline_index(const Plan& plan) {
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
  if (found == names.end() && !plan.settings.baseline.empty()) {
    bad_input("--baseline {}: no such variant; this run has {}", plan.settings.baseline, join(names, ", "));
  }
  return found == names.end() ? 0 : found - names.begin();
}

}  // namespace cubench
