// A benchmark's trials, regrouped by case and variant.
#pragma once

#include "model/run.hpp"

namespace cubench {

// One case under one variant.
struct Series {
  bool seen = false;
  // The gravest status of any trial stands: one wrong answer makes the case wrong.
  Status status = Status::ok;
  std::string message;
  std::map<int, double> times;  // by round, without spoiled rounds
  std::vector<double> noises;
  CaseResult latest;
  Strings kernels;
};

struct CaseRounds {
  std::string name;
  bool secondary = false;
  std::vector<Series> variants;
};

using Trials = std::vector<const Trial*>;

// For each benchmark of the plan. A blocked trial gives way to any later one of its variant.
std::vector<Trials> trials_by_benchmark(const Run& run);

// The harness cases that the plan's --filter and --full select. A filter that selects no default case
// reaches those of --full, and one without wildcards can name any size of a known case.
Strings selected_cases(const Run& run, size_t benchmark);

// The selected cases, then any other that a trial holds.
std::vector<CaseRounds> collect_rounds(const Run& run, size_t benchmark, const Trials& trials);

// Whether any variant has a program to run.
bool is_runnable(const Run& run, size_t benchmark);

// Whether it is runnable and, if it is on the harness, has a selected case.
bool wants_measuring(const Run& run, size_t benchmark);

// The position of the plan's baseline; bad input if no variant has that name.
size_t baseline_index(const Plan& plan);

}  // namespace cubench
