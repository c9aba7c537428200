// Regroups a benchmark's trials by case and variant, and says which cases the run's filters select.
#pragma once

#include "model/run.hpp"
#include "model/table.hpp"

namespace cubench {

// One case under one variant.
struct Series {
  bool seen = false;
  // The gravest status of any unspoiled trial stands: one wrong answer makes the case wrong.
  Status status = Status::ok;
  std::string message;
  std::map<int, double> times;  // by round, without spoiled rounds
  std::vector<double> noises;
  double resolution = 0;  // the finest of any round, since programs leave out zeros at the end
  CaseResult latest;
  Strings kernels;

  std::map<int, std::vector<double>> replayed;  // by round, as in CaseResult
  Obstacle obstacle = Obstacle::none;           // of the latest replay
  bool same_code = false;
  bool unchanged = false;             // as in CaseResult
  std::optional<OutputCheck> output;  // of all rounds together

  [[nodiscard]] bool has_met_replay() const { return !replayed.empty() || obstacle != Obstacle::none; }
};

struct CaseRounds {
  std::string name;
  bool secondary = false;
  std::vector<Series> variants;
  Role role = Role::separate;
  bool is_selected = true;      // by the filters as they are now
  bool is_partial = false;      // all its rounds were
  bool shared_context = false;  // in its latest round

  [[nodiscard]] bool is_replayed() const {
    return std::ranges::any_of(variants, [](const Series& series) { return !series.replayed.empty(); });
  }
};

using Trials = std::vector<const Trial*>;

// For each benchmark of the plan. A blocked trial gives way to any later one of its variant.
std::vector<Trials> trials_by_benchmark(const Run& run);

// The harness cases that the plan's --filter and --full select. A filter that selects no default case
// reaches those of --full, and one without wildcards can name any size of a known case.
Strings selected_cases(const Run& run, size_t benchmark);

// Whether the plan's filters select a case that a program named as it ran.
bool passes_filters(const Plan& plan, const std::string& benchmark, const std::string& item);

// Those of the plan's filters that select nothing. A program that has yet to name its cases may match any.
Strings idle_filters(const Run& run);

// The selected cases, then any other that was selected when a trial took it. The times of a partial round,
// and the whole-run times of one that was held for replay, stand only while there are no better ones.
std::vector<CaseRounds> collect_rounds(const Run& run, size_t benchmark, const Trials& trials);

// Whether nothing vouches for some variant's answer.
bool is_unchecked(const Trials& trials);

// The verdict of a row that has no time, for that status.
Verdict verdict_without_time(Status status);

// Whether any variant has a program to run.
bool is_runnable(const Run& run, size_t benchmark);

// Whether the variants are revisions that built the very same program, so that there is nothing to time.
bool is_unchanged(const Run& run, size_t benchmark);

// Whether it is runnable and not unchanged and, if it is on the harness, has a selected case.
bool wants_measuring(const Run& run, size_t benchmark);

// The position of the plan's baseline; bad input if no variant has that name.
size_t baseline_index(const Plan& plan);

}  // namespace cubench
