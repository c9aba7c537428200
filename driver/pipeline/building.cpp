#include "pipeline/building.hpp"

#include <set>

#include "base/error.hpp"
#include "base/resources.hpp"
#include "compile/disassembly.hpp"
#include "compile/revision.hpp"
#include "compile/sources.hpp"
#include "config/targets.hpp"
#include "inspect/linking.hpp"
#include "package/support.hpp"
#include "pipeline/claim.hpp"
#include "project/git.hpp"
#include "project/project.hpp"
#include "store/cache_folder.hpp"
#include "store/run_folder.hpp"
#include "toolchain/family.hpp"
#include "toolchain/libraries.hpp"
#include "toolchain/porting.hpp"

namespace cubench {
namespace {

bool needs_tracer(const Run& run) {
  for (size_t i = 0; i < run.builds.size(); ++i) {
    const ProgramKind kind = run.builds[i].kind;
    const bool on_gpu = run.plan.benchmarks[i / run.plan.variants.size()].gpu;
    if (on_gpu && kind != ProgramKind::none && kind != ProgramKind::nvbench &&
        kind != ProgramKind::transfer_tool)
      return true;
  }
  return false;
}

bool needs_replay(const Run& run) {
  const auto is_plain = [](const Build& build) { return build.kind == ProgramKind::plain; };
  return run.plan.variants.size() > 1 && is_file(run.folder / kTracerFile) &&
         std::ranges::any_of(run.builds, is_plain);
}

void note_commits(Run& run) {
  for (size_t b = 0; b < run.plan.benchmarks.size(); ++b) {
    const Benchmark& benchmark = run.plan.benchmarks[b];
    if (benchmark.built_in) continue;
    const Strings paths = benchmark.is_project() ? Strings{benchmark.project_folder()} : benchmark.sources;
    const std::string commit = !benchmark.rev.empty()
                                   ? benchmark.rev
                                   : commit_of_files(source_folder(benchmark),
                                                     benchmark.compile_commands.empty() ? paths : Strings{});
    for (size_t v = 0; v < run.plan.variants.size(); ++v) {
      const Checkout* checkout = checkout_of(benchmark, run.plan.variants[v].spec);
      run.builds[(b * run.plan.variants.size()) + v].commit = checkout != nullptr ? checkout->commit : commit;
    }
  }
}

// Each failure gets its known cause. The header that a source needed goes with the run, for the user to take.
void finish_porting(const BuildJob& job) {
  std::set<Path> headers;
  for (size_t i = 0; i < job.run.builds.size(); ++i) {
    for (Compile& compile : job.run.builds[i].compiles) {
      explain_failure(compile);
      if (compile.used_dialect)
        headers.insert(family_of(job.toolchains[i % job.toolchains.size()]).dialect_header());
    }
  }
  for (const Path& header : headers) copy_whole(header, job.run.folder / kDialectFile);
}

// A source that only some variants have reached would look as if the others lacked its kernels.
Run finished_part(Run run) {
  std::map<std::pair<std::string, std::string>, size_t> variants;
  for (const Build& build : run.builds) {
    for (const Compile& compile : build.compiles) ++variants[{build.benchmark, compile.source}];
  }
  for (Build& build : run.builds) {
    link_kernels(build);
    build.kind = ProgramKind::none;
    std::erase_if(build.compiles, [&](const Compile& compile) {
      return variants[{build.benchmark, compile.source}] < run.plan.variants.size();
    });
  }
  run.cut_short = true;
  return run;
}

}  // namespace

unsigned usual_jobs() {
  constexpr size_t kMemoryPerJob = 2048 * kMebibyte;
  return static_cast<unsigned>(std::clamp<size_t>(available_memory() / kMemoryPerJob, 1, usable_cores()));
}

Run build_benchmarks(const Planned& planned, const Path& folder, const BuildOptions& options) {
  trim_cache();
  Run run{folder, planned.plan, {}, {}, {}};
  run.plan.build_jobs = options.jobs;
  for (const Benchmark& benchmark : run.plan.benchmarks) {
    for (const Variant& variant : run.plan.variants) {
      run.builds.emplace_back().benchmark = benchmark.name;
      run.builds.back().variant = variant.name;
    }
  }
  std::vector<Toolchain> toolchains = planned.toolchains;
  for (Toolchain& toolchain : toolchains) toolchain = at_revision(toolchain, run.plan.benchmarks);
  std::vector<Benchmark> revised;
  for (const Benchmark& benchmark : run.plan.benchmarks) {
    for (const Variant& variant : run.plan.variants) revised.push_back(at_revision(benchmark, variant.spec));
  }
  Cache cache;
  SharedData data(folder);
  const TempFolder work;
  const BuildJob job{.run = run,
                     .toolchains = toolchains,
                     .revised = revised,
                     .options = options,
                     .cache = cache,
                     .data = data,
                     .work = work.path(),
                     .batch = fs::unique_path("%%%%%%%%%%%%").string()};
  std::string problem;
  try {
    note_commits(run);
    build_from_sources(job);
    std::vector<ProjectProgram> programs = build_projects(job);
    finish_porting(job);
    std::ranges::for_each(run.builds, link_kernels);
    store_code(job, find_disassembler(planned.inventory));
    add_programs(std::move(programs), run);
    if (needs_tracer(run)) problem = build_tracer(folder, planned.toolchains, planned.inventory);
    if (const std::string why = needs_replay(run) ? build_replay_kernels(folder, planned.toolchains) : "";
        !why.empty())
      run.plan.notes.push_back("There is no replay: " + why);
    const auto is_redirected = [](const Build& build) { return build.shares_data || !build.copies.empty(); };
    if (const auto first = std::ranges::find_if(run.builds, is_redirected); first != run.builds.end())
      copy_whole(build_redirect_library(
                     planned.toolchains[(first - run.builds.begin()) % planned.toolchains.size()].host),
                 folder / kRedirectFile);
  } catch (const Error& error) {
    if (error.status() == Exit::interrupted && options.cut_short) options.cut_short(finished_part(run));
    throw;
  }
  if (!problem.empty()) {
    run.plan.notes.push_back(
        "Harness cases are timed by CUDA events, and other programs' kernels are not timed: " + problem);
  }
  return run;
}

Run build_run(const Planned& planned, const Path& folder, const BuildOptions& options) {
  Run run = build_benchmarks(planned, folder, options);
  seal_run(run);
  return run;
}

void copy_driver(const Path& folder) {
  for (const auto& [name, file] : resolve_libraries(own_executable(), "")) {
    if (!file.empty() && !is_system_folder(file.parent_path().string()))
      copy_whole(file, folder / "lib/driver" / name);
  }
  copy_whole("/proc/self/exe", folder / "cubench");
}

void seal_run(const Run& run) {
  const Path& folder = run.folder;
  copy_driver(folder);
  // When an unfinished run is taken up again, its trials stand only if they are of these very programs.
  if (is_built(folder) && !std::ranges::equal(load_run(folder).builds, run.builds, &Build::does_same_work))
    set_trials_aside(folder);
  save_plan(folder, run.plan);
  save_builds(folder, run.builds);
}

}  // namespace cubench
