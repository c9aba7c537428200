// What every way of building is given.
#pragma once

#include <functional>

#include "base/format.hpp"
#include "compile/cache.hpp"
#include "model/run.hpp"
#include "model/toolchain.hpp"
#include "package/package.hpp"
#include "store/run_folder.hpp"

namespace cubench {

struct BuildOptions {
  unsigned jobs = 1;
  std::optional<int> rounds;  // nothing: 3, and enough for a verdict where that is quick
  bool use_cache = true;
  bool link = true;  // false: lists of sources are only compiled
  // After an interrupt, gets the compiles that every variant had finished.
  std::function<void(const Run&)> cut_short{};
};

constexpr int kUsualCompileRounds = 3;

struct BuildJob {
  Run& run;  // its builds are filled in
  const std::vector<Toolchain>& toolchains;
  BuildOptions options;
  Cache& cache;
  SharedData& data;
  Path work;          // temporary
  std::string batch;  // as in Compile

  [[nodiscard]] size_t index(size_t benchmark, size_t variant) const {
    return (benchmark * toolchains.size()) + variant;
  }
  [[nodiscard]] Build& build(size_t benchmark, size_t variant) const {
    return run.builds[index(benchmark, variant)];
  }

  [[nodiscard]] Packaging packaging(size_t benchmark, size_t variant) const {
    return {run.plan.benchmarks[benchmark], toolchains[variant], run.folder, work, data};
  }
  [[nodiscard]] Path log_file(size_t benchmark, size_t variant) const {
    return run.folder / "logs" / (Path(build_folder_name(benchmark, variant)).filename().string() + ".log");
  }
};

}  // namespace cubench
