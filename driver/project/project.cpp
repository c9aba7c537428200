#include "project/project.hpp"

#include <deque>

#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "config/targets.hpp"
#include "project/lockstep.hpp"
#include "project/project_build.hpp"

namespace cubench {
namespace {

// All of one project's variants, from their first compile to what is kept.
class ProjectBuilder {
 public:
  ProjectBuilder(const BuildJob& job, size_t benchmark)
      : job_(job), benchmark_(benchmark), lockstep_(job.work), builds_(job.toolchains.size()) {}

  std::vector<ProjectProgram> build() {
    constexpr size_t kMostAbreast = 16;
    Progress progress("building " + name(), builds_.size());
    for (size_t first = 0; first < builds_.size(); first += kMostAbreast)
      build_abreast(first, std::min(kMostAbreast, builds_.size() - first), progress);
    repeat();
    return keep();
  }

 private:
  [[nodiscard]] const std::string& name() const { return job_.run.plan.benchmarks[benchmark_].name; }

  // Null where the variant's revision has no such project.
  const ProjectTree* tree_of(size_t variant) {
    const Benchmark& benchmark = job_.benchmark_under(benchmark_, variant);
    const Path folder = fs::absolute(benchmark.project_folder(), source_folder(benchmark));
    if (!is_folder(folder)) return nullptr;
    if (!trees_.contains(folder)) trees_.emplace(folder, survey_project(benchmark));
    return &trees_.at(folder);
  }

  // Compiles are paired, and their noise is pooled, among the variants that were built abreast.
  [[nodiscard]] ShimSession session_of(size_t variant, size_t first) const {
    return {.batch = formatted("{}-{}-{}", job_.batch, benchmark_, first),
            .cache = fs::absolute(cache_folder()).string(),
            .use_cache = job_.options.use_cache,
            .rounds = job_.options.rounds.value_or(1),
            .copy = job_.copy_number(variant),
            .lockstep = lockstep_.path().string(),
            .variant = variant,
            .jobs = job_.options.jobs};
  }

  void build_abreast(size_t first, size_t count, Progress& progress) {
    std::vector<const ProjectTree*> trees;
    for (size_t variant = first; variant < first + count; ++variant) {
      if (trees.emplace_back(tree_of(variant)) != nullptr) {
        join_lockstep(session_of(variant, first));
        continue;
      }
      Build& build = job_.build(benchmark_, variant);
      build.error = "this revision does not have the project's folder";
      build.compiles = {{.source = std::string(kBuildItem), .error = build.error}};
    }
    // Each may want more than its share, since the builds together take no more than the run's jobs.
    const unsigned jobs = std::clamp<unsigned>(2 * job_.options.jobs / count, 1, job_.options.jobs);
    parallel_for(count, count, [&](size_t i) {
      if (trees[i] == nullptr) return;
      const ShimSession session = session_of(first + i, first);
      const LockstepMember member{session};
      builds_[first + i].emplace(job_, benchmark_, first + i, *trees[i], session).build(jobs);
      progress.step("under " + job_.toolchains[first + i].spec.name);
    });
    for (size_t i = 0; i < count; ++i) {
      std::optional<ProjectBuild>& build = builds_[first + i];
      if (build && job_.options.jobs > 1 && build->may_need_one_job())
        build.emplace(job_, benchmark_, first + i, *trees[i], session_of(first + i, first)).build(1);
    }
  }

  void repeat() {
    std::map<std::string, TimedItem> by_source;
    for (size_t variant = 0; variant < builds_.size(); ++variant) {
      for (const TimedCompile& timed :
           builds_[variant] ? builds_[variant]->timed_compiles() : std::vector<TimedCompile>{})
        by_source.try_emplace(timed.compile->source, builds_.size()).first->second[variant] = timed;
    }
    std::vector<TimedItem> items;
    items.reserve(by_source.size());
    for (auto& [source, item] : by_source) items.push_back(std::move(item));
    repeat_compiles(job_, items, items.size() * job_.run.plan.benchmarks.size());
  }

  // None unless some variant made several, and the benchmark does not say which to run.
  [[nodiscard]] Strings several_programs() const {
    Strings names;
    bool has_several = false;
    for (const std::optional<ProjectBuild>& build : builds_) {
      const Strings made =
          build && job_.run.plan.benchmarks[benchmark_].run.empty() ? build->programs() : Strings{};
      has_several = has_several || made.size() > 1;
      for (const std::string& program : made) append_new(names, program);
    }
    std::ranges::sort(names);
    return has_several ? names : Strings{};
  }

  // By its file's name, unless another has that too.
  [[nodiscard]] Benchmark benchmark_for(const std::string& program, const Strings& all) const {
    const auto is_namesake = [&](const Path& other) { return other.filename() == Path(program).filename(); };
    Benchmark benchmark = job_.run.plan.benchmarks[benchmark_];
    benchmark.part_of = name();
    benchmark.name +=
        "/" + (std::ranges::count_if(all, is_namesake) > 1 ? program : Path(program).filename().string());
    benchmark.run = {"./" + program};
    return benchmark;
  }

  std::vector<ProjectProgram> keep() {
    const Strings names = several_programs();
    std::vector<std::vector<Build>> kept(builds_.size(), std::vector<Build>(names.size()));
    parallel_for(builds_.size(), job_.options.jobs, [&](size_t variant) {
      if (builds_[variant] && names.empty()) builds_[variant]->keep();
      if (builds_[variant] && !names.empty()) kept[variant] = builds_[variant]->keep_several(names);
    });
    std::vector<ProjectProgram> programs;
    for (size_t i = 0; i < names.size(); ++i) {
      ProjectProgram& program =
          programs.emplace_back(ProjectProgram{benchmark_, benchmark_for(names[i], names), {}});
      for (size_t variant = 0; variant < builds_.size(); ++variant) {
        Build& build = program.builds.emplace_back(std::move(kept[variant][i]));
        build.benchmark = program.benchmark.name;
        build.variant = job_.run.plan.variants[variant].name;
      }
    }
    return programs;
  }

  const BuildJob& job_;
  size_t benchmark_;
  TempFolder lockstep_;
  std::map<Path, ProjectTree> trees_;
  std::deque<std::optional<ProjectBuild>> builds_;  // by variant
};

}  // namespace

std::vector<ProjectProgram> build_projects(const BuildJob& job) {
  std::vector<ProjectProgram> programs;
  for (size_t benchmark = 0; benchmark < job.run.plan.benchmarks.size(); ++benchmark) {
    if (!job.run.plan.benchmarks[benchmark].is_project()) continue;
    append_new(job.run.plan.notes, "Projects choose their own host optimisation.");
    std::ranges::move(ProjectBuilder(job, benchmark).build(), std::back_inserter(programs));
  }
  return programs;
}

void add_programs(std::vector<ProjectProgram> programs, Run& run) {
  for (ProjectProgram& program : programs) {
    for (size_t variant = 0; variant < program.builds.size(); ++variant) {
      for (Compile& compile : program.builds[variant].compiles) {
        const std::vector<Compile>& all = run.build(program.project, variant).compiles;
        const auto own = std::ranges::find(all, compile.source, &Compile::source);
        if (own != all.end()) compile.kernels = own->kernels;
      }
    }
    run.plan.benchmarks.push_back(std::move(program.benchmark));
    std::ranges::move(program.builds, std::back_inserter(run.builds));
  }
}

}  // namespace cubench
