// One variant's build of one project, in a copy of its own.
#pragma once

#include "compile/repeats.hpp"
#include "project/products.hpp"
#include "project/recorded_compiles.hpp"

namespace cubench {

class ProjectBuild {
 public:
  // Makes the copy. The session's paths are filled in here.
  ProjectBuild(const BuildJob& job, size_t benchmark, size_t variant, const ProjectTree& tree,
               ShimSession session);

  // Gives the run's build each source's compile, the links as one, and kBuildItem for a failure that neither
  // explains.
  void build(unsigned jobs);

  // Whether it failed in a way that one job at a time may cure.
  [[nodiscard]] bool may_need_one_job() const { return starved_ || may_have_raced_; }

  // They can be timed again until the copy is kept.
  [[nodiscard]] std::vector<TimedCompile> timed_compiles() const;

  // What it made that could be benchmarks, from the folder in which they run. A build that failed may have
  // some.
  [[nodiscard]] Strings programs() const;

  // Makes the copy this variant's part of the run folder, with its one program.
  void keep();
  // Likewise, but returns a build for each of `programs`. Its compiles only name the sources that went into
  // it.
  std::vector<Build> keep_several(const Strings& programs);

 private:
  [[nodiscard]] Redirection::Copies copies() const;
  [[nodiscard]] Redirection redirection() const;
  void redirect(Environment& environment) const;
  std::string run_build_system(unsigned jobs);
  std::string run_step(const Strings& words, const Environment& more, bool configuring);
  [[nodiscard]] std::string left_behind_hint(const std::string& error) const;
  void add_caveats() const;

  bool choose_program();
  [[nodiscard]] Strings library_folders() const;
  [[nodiscard]] std::vector<Compile> sources_in(const std::vector<Path>& binaries) const;
  [[nodiscard]] std::string in_run(const Path& file) const;
  Build keep_copy();
  void package(Build& build, const std::vector<Path>& binaries) const;

  const BuildJob& job_;
  size_t benchmark_index_;
  size_t variant_;
  const Benchmark& benchmark_;
  const ProjectTree& tree_;
  Build& build_;
  TempFolder scratch_;
  Path kept_;  // the copy's place in the run folder
  ProjectCopy copy_;
  Path folder_;  // where it is built, and where its program runs
  ShimToolkit shim_;
  Products products_;

  std::vector<MergedCalls> calls_;  // as the build's first compiles
  std::set<Path> made_;             // from the top of the copy
  std::string log_;
  bool is_own_work_ = false;  // what it made is the variant's
  bool starved_ = false;
  bool may_have_raced_ = false;
};

}  // namespace cubench
