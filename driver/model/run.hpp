// A run folder's content.
#pragma once

#include "model/build.hpp"
#include "model/plan.hpp"
#include "model/trial.hpp"

namespace cubench {

struct Run {
  Path folder;
  Plan plan;
  std::vector<Build> builds;  // benchmark after benchmark, each under every variant, in the plan's order
  std::vector<Machine> machines;
  std::vector<Trial> trials;
  std::vector<Shard> shards{};
  bool cut_short = false;  // while it was built

  [[nodiscard]] const Build& build(size_t benchmark, size_t variant) const {
    return builds.at((benchmark * plan.variants.size()) + variant);
  }
  // For one of a project's several programs, the project's build; else `own` itself.
  [[nodiscard]] const Build& project_build(const Build& own) const {
    const std::string& project = std::ranges::find(plan.benchmarks, own.benchmark, &Benchmark::name)->part_of;
    const auto is_it = [&](const Build& each) {
      return each.benchmark == project && each.variant == own.variant;
    };
    const auto found = std::ranges::find_if(builds, is_it);
    return found != builds.end() ? *found : own;
  }
};

}  // namespace cubench
