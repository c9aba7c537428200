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
};

}  // namespace cubench
