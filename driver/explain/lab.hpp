// Builds a subject's source again, under other flags or with other PTX.
#pragma once

#include "explain/subject.hpp"
#include "pipeline/building.hpp"
#include "toolchain/family.hpp"

namespace cubench {

// The part of a run that is built again.
struct Focus {
  const Run& run;
  size_t benchmark;
  std::string source;
  Strings archs;
  Strings cases{};  // none: all
};
Focus focus_of(const Subject& subject);

// The run's variant with more flags, under another name.
VariantSpec with_flags(const Run& run, size_t variant, const Strings& flags);

// Plans the benchmark under `variants`. Unless `whole`, only the source is compiled. A toolchain or a source
// that is no longer there is bad input.
Planned plan_again(const Focus& focus, const std::vector<VariantSpec>& variants, bool whole);

// Whether the file comes with the system or the toolchain, and so with any copy of them.
bool is_installed(const Path& file, const Toolchain& toolchain, const Path& sources);

// What became of the subject's kernel in a run of that plan; null where the build failed.
const Kernel* find_kernel(const Subject& subject, const Run& run, size_t variant);

// How to compile one source of a build by itself. A project's gets the flags that its build gave, but in the
// user's own tree.
CompileRequest request_alone(const Benchmark& planned, const Toolchain& toolchain, const Compile& compile);

// The subject's source, compiled under those variants in a folder that lasts as long as this value.
class Experiment {
 public:
  Experiment(const Subject& subject, const std::vector<VariantSpec>& variants);

  [[nodiscard]] const Path& folder() const { return folder_.path(); }
  [[nodiscard]] const Kernel* kernel(size_t variant) const { return find_kernel(subject_, run_, variant); }
  [[nodiscard]] const std::string& error(size_t variant) const { return run_.build(0, variant).error; }

 private:
  const Subject& subject_;
  TempFolder folder_;
  Run run_;
};

}  // namespace cubench
