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
  std::optional<int> rounds;  // nothing: one, and more where a verdict needs them and is worth them
  bool use_cache = true;
  bool link = true;  // false: lists of sources are only compiled
  // After an interrupt, gets the compiles that every variant had finished.
  std::function<void(const Run&)> cut_short{};
};

struct BuildJob {
  Run& run;  // its builds are filled in
  const std::vector<Toolchain>& toolchains;
  const std::vector<Benchmark>& revised;  // as each build sees it: at its variant's revision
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

  [[nodiscard]] const Benchmark& benchmark_under(size_t benchmark, size_t variant) const {
    return revised[index(benchmark, variant)];
  }
  [[nodiscard]] Packaging packaging(size_t benchmark, size_t variant) const {
    return {benchmark_under(benchmark, variant), toolchains[variant], run.folder, work, data};
  }
  // How many earlier variants are the same as this one. Each is built and timed for itself.
  [[nodiscard]] size_t copy_number(size_t variant) const;
  // Writes the build's log, and names it in the build.
  void keep_log(size_t benchmark, size_t variant, const std::string& text) const;
};

}  // namespace cubench
