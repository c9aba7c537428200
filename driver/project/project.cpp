#include "project/project.hpp"

#include <atomic>
#include <numeric>
#include <random>

#include "base/diagnosis.hpp"
#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "base/pattern.hpp"
#include "base/process.hpp"
#include "base/progress.hpp"
#include "compile/admission.hpp"
#include "compile/task.hpp"
#include "config/targets.hpp"
#include "inspect/elf.hpp"
#include "package/package.hpp"
#include "package/support.hpp"
#include "project/cmake.hpp"
#include "project/products.hpp"
#include "project/pruning.hpp"
#include "project/recorded_compiles.hpp"
#include "project/tree.hpp"
#include "toolchain/family.hpp"

namespace cubench {
namespace {

constexpr const char* kCMakeFolder = "cubench-build";
constexpr const char* kBuildItem = "(build)";

Compile build_failure(const std::string& error) {
  return {.source = kBuildItem, .error = error};
}

// The benchmark's flags, with their paths made good for any folder.
Strings pinned_flags(const Benchmark& benchmark) {
  const Path folder = source_folder(benchmark);
  Strings words;
  for (Flag flag : parse_flags(benchmark.flags, Origin::benchmark, folder)) {
    if (flag.is_path()) flag.value = fs::absolute(flag.value, folder).string();
    if (flag.is_file()) flag.name = fs::absolute(flag.name, folder).string();
    append(words, nvcc_spelling(flag));
  }
  return words;
}

// One build of one copy.
class ProjectBuild {
 public:
  ProjectBuild(const BuildJob& job, size_t benchmark, size_t variant, const ProjectTree& tree,
               const Path& top)
      : job_(job),
        benchmark_index_(benchmark),
        variant_(variant),
        benchmark_(job.run.plan.benchmarks[benchmark]),
        tree_(tree),
        scratch_(job.work),
        shim_{.folder = scratch_.path() / "cuda",
              .toolchain = job.toolchains[variant],
              .flags = pinned_flags(benchmark_),
              .host_is_compared = !benchmark_.gpu},
        copy_(copy_project(tree, top)),
        folder_(benchmark_.cmake.empty() ? copy_.project : copy_.project / kCMakeFolder),
        products_(top) {
    shim_.toolchain.spec.env.insert(benchmark_.env.begin(), benchmark_.env.end());
    append(shim_.toolchain.spec.pass_env, benchmark_.pass_env);
  }

  // Returns each source's compile, the links as one, and "(build)" for a failure that neither explains.
  std::vector<Compile> build(unsigned jobs, bool inspect) {
    std::string error = shim_.toolchain.probe.error;
    if (error.empty()) error = run_build_system(jobs);
    std::vector<RecordedCall> calls = recorded_calls(shim_.folder);
    const std::string bypass = error.empty() ? products_.bypass(shim_, calls) : "";
    // A failure that the build passes over is a test of the compiler too.
    std::erase_if(calls, [&](const RecordedCall& call) {
      return is_probe(call) || (error.empty() && !call.compile.error.empty());
    });

    std::vector<ObjectCode> code(inspect ? calls.size() : 0);
    parallel_for(code.size(), jobs, [&](size_t i) {
      code[i] = calls[i].compile.code;
      for (const std::string& stem : calls[i].modules) code[i].add(Cache::keep_module(stem));
    });
    const PathNames names(copy_, shim_.folder, shim_.toolchain.spec.pass_env);
    std::vector<Compile> compiles = merge_calls(calls, code, names, job_.batch);
    if (error.empty()) {
      error = bypass;
    } else if (std::ranges::any_of(compiles, [](const Compile& compile) { return !compile.error.empty(); })) {
      error.clear();
    }
    if (!error.empty()) compiles.push_back(build_failure(names.in_text(error)));
    for (Compile& compile : compiles) compile.error += left_behind_hint(compile.error);
    return compiles;
  }

  // Whether the build ran out of memory.
  [[nodiscard]] bool starved() const { return starved_; }

  // Whether it failed in a way that one job at a time may cure.
  [[nodiscard]] bool may_need_one_job() const { return starved_ || may_have_raced_; }

  // Makes the copy this variant's part of the run folder.
  void keep(Build& build) {
    write_file(job_.log_file(benchmark_index_, variant_),
               formatted("# {} under {}\n{}", build.benchmark, build.variant, log_));
    if (build.error.empty()) add_caveats(build);
    if (!build.error.empty() || !choose_program(build)) {
      fs::remove_all(copy_.top);
      return;
    }
    const Path kept = build_folder_name(benchmark_index_, variant_);
    const Path top = real_path(job_.run.folder) / kept;
    const auto in_run = [&](const Path& file) {
      return (kept / file.lexically_relative(copy_.top)).string();
    };
    build.folder = in_run(folder_);
    for (const Path& file : products_.binaries()) build.companions[in_run(file)] = hash_of_file(file);
    for (const auto& [original, copy] : copies()) build.copies[with_tilde(original)] = in_run(copy);
    for (const auto& [original, copy] : copy_.left_behind) build.copies[with_tilde(original)] = in_run(copy);

    Packaging packaging = job_.packaging(benchmark_index_, variant_);
    packaging.library_folders = library_folders();
    for (const Path& program : products_.programs())
      packaging.helpers.push_back(job_.run.folder / in_run(program));
    Pruning pruning{tree_, benchmark_, copy_.top, {}, {}};
    for (const Path& file : products_.made()) pruning.made.insert(file.lexically_relative(copy_.top));
    for (const Compile& compile : build.compiles) append(pruning.flags, compile.used_flags);
    if (top != copy_.top) {
      fs::create_directories(top);
      fs::copy(copy_.top, top, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    }
    build.shares_data = prune_copy(pruning, top, job_.data);
    package_program(packaging, build);

    Hasher work;
    work.add("packaged", build.work_hash);
    for (const Path& file : files_and_links_below(top)) {
      const Path name = file.lexically_relative(top);
      if (build.companions.contains((kept / name).string())) work.add("made", hash_of_code(file));
      if (!pruning.made.contains(name) && !ElfFile::open(file)) work.add("copied", hash_of_data(file));
    }
    build.work_hash = work.digest();
  }

 private:
  // The user's folders that the copy stands for.
  [[nodiscard]] Redirection::Copies copies() const {
    Redirection::Copies copies = copy_.link_targets;
    for (const Path& part : tree_.parts) {
      if (is_folder(tree_.root / part)) copies.emplace_back(tree_.root / part, copy_.top / part);
    }
    return copies;
  }

  [[nodiscard]] Redirection redirection() const {
    const Toolchain& toolchain = shim_.toolchain;
    Redirection redirection{.replaced = copies(),
                            .spared = {real_path(job_.run.folder), job_.work, real_path(cache_folder()),
                                       own_executable(), real_path(data_folder()), harness_folder()},
                            .system = {shim_.folder, toolchain.toolkit.root}};
    // Toolchains may be installed inside the project.
    for (const Tool* tool : {&toolchain.compiler, &toolchain.host}) {
      const Path prefix = real_path(tool->path).parent_path().parent_path();
      if (!is_within(copy_.top, prefix) && !is_within(tree_.root, prefix))
        redirection.system.push_back(prefix);
    }
    for (const Path& folder : tree_.surroundings) {
      const bool has_copy = is_within(folder, tree_.root);
      const Path copy = has_copy ? real_path(copy_.top / folder.lexically_relative(tree_.root))
                                 : scratch_.path() / "written" / hash_of(folder.string());
      fs::create_directories(copy);
      redirection.overlaid.emplace_back(folder, copy);
    }
    return redirection;
  }

  // Returns the first error.
  std::string run_build_system(unsigned jobs) {
    make_shim_toolkit(shim_);
    copy_whole(build_redirect_library(shim_.toolchain.host), scratch_.path() / "redirect.so");
    // With -k, which files compile does not depend on their order. Many Makefiles take sh for bash.
    Strings make{"make", "-k", formatted("-j{}", jobs),
                 "SHELL=" + find_program("bash").value_or("/bin/sh").string()};
    Strings configure = benchmark_.cmake.empty() ? Strings{} : cmake_command(tree_, shim_);
    const Strings& given = benchmark_.build_args;
    for (size_t i = 0; i < given.size(); ++i) {
      const bool is_option = given[i].starts_with('-') || (i > 0 && given[i - 1] == "-D");
      (is_option && !configure.empty() ? configure : make).push_back(given[i]);
    }
    const std::string error = configure.empty() ? "" : run_step(configure, true);
    return error.empty() ? run_step(make, false) : error;
  }

  std::string run_step(const Strings& words, bool configuring) {
    fs::create_directories(folder_);
    shim_.configuring = configuring;
    Command command{words, shim_environment(shim_), folder_, benchmark_.build_timeout};
    command.environment["PWD"] = folder_.string();
    // The copy may lie in the user's repository, which git must not find and write to.
    command.environment["GIT_CEILING_DIRECTORIES"] = copy_.top.parent_path().string();
    redirection().apply(scratch_.path() / "redirect.so", scratch_.path() / "rules", command.environment);
    const Finished finished = run_process(command);
    for (const Path& written : {folder_, shim_.folder}) stop_if_disk_is_full(finished, written);
    starved_ = was_starved(finished);
    may_have_raced_ = benchmark_.cmake.empty() && lacked_a_file(finished);
    const std::string printed =
        shortened(finished.output, 4 * kMebibyte) + shortened(finished.errors, 4 * kMebibyte);
    log_ += "$ " + quote_words(words) + "\n" + without_values_of(shim_.toolchain.spec.pass_env, printed);
    return finished.ok() ? "" : first_error(finished);
  }

  // The copy's folders that hold shared libraries, and those that a link was given.
  [[nodiscard]] Strings library_folders() const {
    static const Pattern library_option(R"re((?<!\S)-L ?([^\s'"]+))re");
    Strings folders;
    for (const Path& file : files_below(copy_.top)) {
      if (contains(file.filename().string(), ".so")) append_new(folders, file.parent_path().string());
    }
    for (const Strings& match : library_option.find_all(log_ + " " + join(shim_.flags, " "))) {
      const Path folder = real_path(fs::absolute(redirected(match[1], shim_.folder), folder_));
      const auto holds_it = [&](const auto& copy) { return is_within(folder, copy.first); };
      if (is_within(folder, copy_.top) || std::ranges::none_of(copies(), holds_it))
        append_new(folders, folder.string());
    }
    return folders;
  }

  [[nodiscard]] std::string left_behind_hint(const std::string& error) const {
    for (const Path& library : tree_.gpu_libraries) {
      const std::string name = library.filename().string();
      if (!contains(error, name) && !contains(error, "-l" + name.substr(0, name.find('.')).erase(0, 3)))
        continue;
      return formatted(
          "; {} holds GPU code built earlier, so it was not copied: list it in `inputs` to use it as it is",
          name);
    }
    return "";
  }

  // False where there is nothing to run.
  bool choose_program(Build& build) const {
    std::string name = benchmark_.run.empty() ? "" : benchmark_.run[0];
    if (name.starts_with('/') && is_within(real_path(name), tree_.root / tree_.project))
      name = "./" + real_path(name).lexically_relative(tree_.root / tree_.project).string();
    const Products::Choice choice = products_.choose_program(name, {folder_, copy_.project});
    const std::string problem = shortened(choice.problem, 400);
    if (!choice.is_builds_fault)
      std::tie(build.cannot_run, build.kind) = std::pair(problem, ProgramKind::plain);
    if (choice.is_builds_fault && !problem.empty())
      build.compiles.push_back(build_failure(build.error = problem));
    if (!choice.program.empty()) build.program = choice.program.lexically_relative(folder_).string();
    return problem.empty() && !(name.empty() && choice.program.empty());
  }

  void add_caveats(Build& build) const {
    const Toolchain& toolchain = shim_.toolchain;
    for (const Compile& compile : build.compiles) {
      const Flags flags =
          effective_flags(toolchain, parse_flags(compile.flags, Origin::benchmark, copy_.project));
      for (const std::string& note : family_of(toolchain).caveats(toolchain, flags)) {
        if (!has(job_.run.plan.variants[variant_].notes, note)) append_new(build.notes, note);
      }
    }
  }

  const BuildJob& job_;
  size_t benchmark_index_;
  size_t variant_;
  const Benchmark& benchmark_;
  const ProjectTree& tree_;
  TempFolder scratch_;
  ShimToolkit shim_;
  ProjectCopy copy_;
  Path folder_;  // where it is built, and where its program runs
  Products products_;
  std::string log_;
  bool starved_ = false;
  bool may_have_raced_ = false;
};

void add_samples(Build& build, const std::vector<Compile>& compiles) {
  std::map<std::string, const Compile*> again;
  for (const Compile& compile : compiles) again[compile.source] = &compile;
  for (Compile& compile : build.compiles) {
    const Compile* same = again[compile.source];
    if (same != nullptr && same->error.empty()) compile.samples.push_back(same->samples.at(0));
  }
}

// `jobs` drops to 1 for a project that builds only so.
void build_round(const BuildJob& job, size_t benchmark, size_t variant, const ProjectTree& tree, bool first,
                 std::atomic<unsigned>& jobs, Admission& admission) {
  Build& build = job.build(benchmark, variant);
  if (!build.error.empty()) return;
  // The copy that is kept is built where it will run, since programs often hold their folder's name.
  const TempFolder spare(job.work);
  const Path kept = real_path(job.run.folder / build_folder_name(benchmark, variant));
  const Path home = first && is_plain_path(kept) ? kept : spare.path() / "copy";
  std::optional<ProjectBuild> attempt;
  const auto build_with = [&](unsigned count) {
    fs::remove_all(first ? kept : home);
    fs::remove_all(home);
    return attempt.emplace(job, benchmark, variant, tree, home).build(count, first);
  };
  std::vector<Compile> compiles;
  admission.run([&] {
    const unsigned usual = jobs;
    compiles = build_with(usual);
    if (usual > 1 && attempt->may_need_one_job()) {
      compiles = build_with(1);
      if (!attempt->may_need_one_job()) jobs = 1;
    }
    return attempt->starved();
  });
  if (!first) return add_samples(build, compiles);
  build.compiles = std::move(compiles);
  for (const Compile& compile : build.compiles) {
    if (build.error.empty()) build.error = compile.error;
  }
  attempt->keep(build);
}

void build_project(const BuildJob& job, size_t benchmark) {
  constexpr Seconds kQuickRound{30};
  const ProjectTree tree = survey_project(job.run.plan.benchmarks[benchmark]);
  // A project with few files cannot use every job, so its variants build side by side.
  const unsigned width = std::clamp(tree.sources, 1U, job.options.jobs);
  std::atomic<unsigned> jobs = width;
  Admission admission;
  std::vector<size_t> order(job.toolchains.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937_64 random(job.run.plan.settings.seed);
  int rounds = job.options.rounds.value_or(kUsualCompileRounds);
  Progress progress("building " + job.run.plan.benchmarks[benchmark].name, rounds * order.size());
  for (int round = 0; round < rounds; ++round) {
    const Clock::time_point start = Clock::now();
    std::shuffle(order.begin(), order.end(), random);
    parallel_for(order.size(), job.options.jobs / width, [&](size_t i) {
      build_round(job, benchmark, order[i], tree, round == 0, jobs, admission);
      progress.step("under " + job.toolchains[order[i]].spec.name);
    });
    if (!job.options.rounds && round == 0 && since(start) > kQuickRound) rounds = 1;
  }
}

}  // namespace

void build_projects(const BuildJob& job) {
  for (size_t benchmark = 0; benchmark < job.run.plan.benchmarks.size(); ++benchmark) {
    if (!job.run.plan.benchmarks[benchmark].is_project()) continue;
    append_new(job.run.plan.notes, "Projects choose their own host optimisation.");
    build_project(job, benchmark);
  }
}

}  // namespace cubench
