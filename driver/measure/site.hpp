// A build, made ready to run on this host.
#pragma once

#include "base/process.hpp"
#include "model/run.hpp"
#include "toolchain/libraries.hpp"

namespace cubench {

class Site {
 public:
  // A program or a carried library that is missing, or has changed since the build, is bad input.
  Site(const Run& run, size_t benchmark, size_t variant);

  const Benchmark& benchmark;
  const Build& build;
  Command command;

  // The libraries that the loader would give the program, by real path.
  [[nodiscard]] const Strings& linked_libraries() const { return linked_; }
  // Why it cannot run here: `skipped` for a missing library, `failed` for one of another toolkit.
  [[nodiscard]] const std::optional<CaseResult>& obstacle() const { return obstacle_; }
  // Why loading these files makes its results not the variant's; "" if it does not.
  [[nodiscard]] std::string wrong_library(const Strings& loaded) const;
  // As the run records them.
  [[nodiscard]] Strings recorded_names(const Strings& loaded) const;
  // A name that an environment variable can hold, for a file of the run folder; "" if there is no such file.
  [[nodiscard]] std::string plain_name(const char* file) const;

 private:
  Path run_folder_;
  Strings folders_;
  LibraryPath search_;
  Strings linked_;
  std::optional<CaseResult> obstacle_;
};

// Pads the environments, so that every variant's stack starts at the same offset.
void equalize_environments(const std::vector<Command*>& commands);

CaseResult without_time(std::string_view name, Status status, const std::string& message);

}  // namespace cubench
