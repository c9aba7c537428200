#include "slurm/stages.hpp"

#include <numeric>

#include "base/error.hpp"
#include "measure/measure.hpp"
#include "pipeline/building.hpp"
#include "store/json.hpp"

namespace cubench {
namespace {

Run merged_builds(const Plan& plan, const Path& folder, const std::vector<JobTask>& tasks) {
  const size_t variants = plan.variants.size();
  Run run{folder, plan, std::vector<Build>(plan.benchmarks.size() * variants), {}, {}};
  Strings processors;
  for (const JobTask& task : tasks) {
    auto built = parse_json<BuiltShard>(read_file(task.builds_file()), task.builds_file().string());
    std::vector<size_t> positions = task.benchmarks();
    for (const Benchmark& program : built.programs) {
      positions.push_back(run.plan.benchmarks.size());
      run.plan.benchmarks.push_back(program);
    }
    run.builds.resize(run.plan.benchmarks.size() * variants);
    for (size_t i = 0; i < built.builds.size(); ++i)
      run.builds.at((positions.at(i / variants) * variants) + (i % variants)) = std::move(built.builds[i]);
    for (const std::string& note : built.notes) append_new(run.plan.notes, note);
    append_new(processors, built.cpu);
    run.plan.build_jobs = std::max(run.plan.build_jobs, built.jobs);
  }
  run.plan.build_cpu = join(processors, " or ");
  return run;
}

}  // namespace

bool build_on_slurm(const Plan& plan, const Path& folder, const BuildOptions& build,
                    const SlurmOptions& options) {
  Dispatch work{folder, plan, std::vector<size_t>(plan.benchmarks.size()), {}};
  std::iota(work.benchmarks.begin(), work.benchmarks.end(), 0);
  work.order.stage = Stage::build;
  work.order.jobs = build.jobs;
  work.order.compile_rounds = build.rounds;
  work.order.no_cache = !build.use_cache;
  work.collect = [&](const std::vector<JobTask>& tasks) { seal_run(merged_builds(plan, folder, tasks)); };
  return dispatch(work, options);
}

bool measure_on_slurm(const Run& run, const std::string& gpus, const SlurmOptions& options) {
  Dispatch work{run.folder, run.plan, open_benchmarks(run), {}};
  work.order.gpus = gpus;
  if (run.plan.settings.budget && !work.benchmarks.empty())
    work.order.budget = *run.plan.settings.budget / work.benchmarks.size();
  if (!is_program(run.folder / "cubench")) copy_driver(run.folder);
  return dispatch(work, options);
}

std::optional<Stage> stage_on_slurm(const Path& folder) {
  const std::vector<Job> jobs = open_jobs(folder);
  return jobs.empty() ? std::nullopt : std::optional(jobs[0].order.stage);
}

}  // namespace cubench
