// One build, made ready to run on this host: its command, its library path and the checks on both.
#pragma once

#include "base/process.hpp"
#include "model/run.hpp"
#include "package/redirection.hpp"
#include "toolchain/libraries.hpp"

namespace cubench {

class InstalledProgram {
 public:
  // A program or a carried library that is missing, or has changed since the build, is bad input.
  InstalledProgram(const Run& run, size_t benchmark, size_t variant);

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
  // The program as a library; empty if there is none.
  [[nodiscard]] const Path& loadable() const { return loadable_; }
  // As in Family.
  [[nodiscard]] bool needs_warm_up() const { return warm_up_folder_.has_value(); }

  // Without the values of `pass_env`.
  [[nodiscard]] std::string without_secrets(const std::string& text) const {
    return without_values_of(secrets_, text);
  }
  // Likewise, and without the name of the folder that only this variant's program has.
  [[nodiscard]] std::string without_own_paths(const std::string& text) const;

 private:
  void set_environment(const Variant& variant);
  void redirect_paths();
  void check_libraries(const Path& program);

  Path run_folder_;
  Path loadable_;
  Strings folders_;
  LibraryPath search_;
  Strings secrets_;
  std::optional<TempFolder> warm_up_folder_;
  std::optional<TempFolder> rules_folder_;
  Strings linked_;
  std::optional<CaseResult> obstacle_;
};

// Pads the environments, so that every variant's stack starts at the same offset.
void equalize_environments(const std::vector<Command*>& commands);

}  // namespace cubench
