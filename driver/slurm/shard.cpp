#include "slurm/shard.hpp"

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "config/targets.hpp"
#include "measure/machine.hpp"
#include "measure/measure.hpp"
#include "pipeline/building.hpp"
#include "slurm/jobs.hpp"
#include "store/json.hpp"
#include "store/run_folder.hpp"
#include "toolchain/resolve.hpp"
#include "toolchain/variant.hpp"

namespace cubench {
namespace {

// Slurm ends a job by signalling its processes one after another, so a program can die of it just before we
// hear of it. That must not be recorded as the program's failure.
void confirm_result(const JobTask& task, const std::string& owner, bool has_failure) {
  pause_for(std::chrono::seconds(has_failure ? 1 : 0));
  task.confirm(owner);
}

void measure_shard(const Job& job, const JobTask& task, const std::string& owner) {
  MeasureOptions options{job.order.gpus, owner, task.benchmarks()};
  const std::set<size_t> done = task.state().done;  // before Slurm requeued it
  std::erase_if(options.benchmarks, [&](size_t benchmark) { return done.contains(benchmark); });
  if (options.benchmarks.empty()) return;
  options.confirm = [&](bool has_failure) { confirm_result(task, owner, has_failure); };
  options.finished = [&](size_t benchmark) { task.note_done(benchmark); };
  Run run = load_run(job.run_folder());
  if (job.order.budget) run.plan.settings.budget = *job.order.budget * options.benchmarks.size();
  if (const Shortfall shortfall = measure_run(run, options); !shortfall.reason.empty())
    cannot_finish("{}", shortfall.reason);
}

// The plan's toolchains as this node has them. Other versions would be reported under the plan's names.
Planned plan_here(const Plan& plan) {
  std::vector<VariantSpec> specs;
  specs.reserve(plan.variants.size());
  for (const Variant& variant : plan.variants) specs.push_back(variant.spec);
  Planned planned{plan, {}, discover()};
  planned.toolchains = resolve_variants(specs, plan.archs, planned.inventory);
  const auto versions = [](const Variant& v) {
    return formatted("{} {}, CUDA {}, ptxas {}, {}, {}", v.compiler, v.version, v.toolkit, v.ptxas_version,
                     v.host_compiler, v.cxx_library);
  };
  for (size_t i = 0; i < specs.size(); ++i) {
    const std::string here = versions(describe_variant(planned.toolchains[i]));
    if (here != versions(plan.variants[i])) {
      cannot_finish("{} is {} here, but {} where the run was planned", specs[i].name, here,
                    versions(plan.variants[i]));
    }
  }
  return planned;
}

void build_shard(const Job& job, const JobTask& task, const std::string& owner) {
  Planned planned = plan_here(load_plan(job.run_folder()));
  planned.plan.notes.clear();
  // The other benchmarks stay, with nothing to build, because a program's folder is named by its position.
  std::vector<Benchmark> own(planned.plan.benchmarks.size());
  for (const size_t benchmark : task.benchmarks()) {
    own.at(benchmark) = planned.plan.benchmarks[benchmark];
    if (const Path folder = source_folder(own[benchmark]); !is_folder(folder))
      cannot_finish("{} is not on this node; the sources must be on a shared file system", folder.string());
  }
  planned.plan.benchmarks = std::move(own);
  const auto cores = static_cast<unsigned>(to_number(variable("SLURM_CPUS_ON_NODE")).value_or(1));
  const unsigned jobs = job.order.jobs != 0 ? job.order.jobs : std::clamp(cores, 1U, usual_jobs());
  const Run run =
      build_benchmarks(planned, job.run_folder(), {jobs, job.order.compile_rounds, !job.order.no_cache});

  BuiltShard built{cpu_model(), jobs, run.plan.notes, {}, {}};
  bool has_failure = false;
  for (const size_t benchmark : task.benchmarks()) {
    for (size_t variant = 0; variant < run.plan.variants.size(); ++variant) {
      for (const Compile& compile : built.builds.emplace_back(run.build(benchmark, variant)).compiles)
        has_failure = has_failure || !compile.error.empty();
    }
  }
  const auto planned_count = std::ssize(planned.plan.benchmarks);
  built.programs.assign(run.plan.benchmarks.begin() + planned_count, run.plan.benchmarks.end());
  built.builds.insert(built.builds.end(),
                      run.builds.begin() + (planned_count * std::ssize(run.plan.variants)), run.builds.end());
  confirm_result(task, owner, has_failure);
  write_file(task.builds_file(), as_json(built));
}

}  // namespace

void run_shard(const Strings& arguments) {
  const std::optional<double> index = arguments.size() == 2 ? to_number(arguments[1]) : std::nullopt;
  if (!index || *index < 0 || *index > INT32_MAX)
    bad_input("{} takes a job's folder and an index", kTaskOption);
  const std::optional<Job> job = load_job(real_path(arguments[0]));
  if (!job) cannot_finish("the job in {} was withdrawn", arguments[0]);
  const JobTask task(*job, static_cast<size_t>(*index));
  // Each start has a trial file of its own, so none needs a lock that a lost node could keep.
  const std::string restarts = variable("SLURM_RESTART_COUNT");
  const std::string owner = task.name() + (to_number(restarts).value_or(0) > 0 ? "r" + restarts : "");
  task.take(owner);
  try {
    (job->order.stage == Stage::build ? build_shard : measure_shard)(*job, task, owner);
  } catch (const Error& error) {
    if (error.status() != Exit::interrupted)
      task.note_error(formatted("on {}: {}", describe_machine(nullptr).host, error.what()));
    throw;
  }
  task.note_end();
}

}  // namespace cubench
