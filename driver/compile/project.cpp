#include "compile/project.hpp"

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
#include "compile/package.hpp"
#include "compile/products.hpp"
#include "compile/tree.hpp"
#include "config/targets.hpp"
#include "toolchain/family.hpp"

namespace cubench {
namespace {

constexpr const char* kCMakeFolder = "cubench-build";
constexpr const char* kBuildItem = "(build)";

Compile build_failure(const std::string& error) {
  return {kBuildItem, error, false, "", {}, 0, {}};
}

// The benchmark's flags, with their paths made good for any folder.
Strings pinned_flags(const Benchmark& benchmark) {
  const Path folder = source_folder(benchmark);
  Strings words;
  for (Flag flag : parse_flags(benchmark.flags, Origin::benchmark, folder)) {
    if (flag.rule != nullptr && flag.rule->value == "paths")
      flag.value = fs::absolute(flag.value, folder).string();
    if (flag.is_file()) flag.name = fs::absolute(flag.name, folder).string();
    append(words, nvcc_spelling(flag));
  }
  return words;
}

// One build of one copy.
class Attempt {
 public:
  Attempt(const BuildJob& job, size_t benchmark, size_t variant, const ProjectTree& tree, const Path& home)
      : job_(job),
        benchmark_index_(benchmark),
        variant_(variant),
        benchmark_(job.run.plan.benchmarks[benchmark]),
        tree_(tree),
        scratch_(job.work),
        view_{scratch_.path(), job.toolchains[variant], pinned_flags(benchmark_), !benchmark_.gpu},
        home_(home),
        project_(copy_project(tree, home)),
        folder_(benchmark_.cmake.empty() ? project_ : project_ / kCMakeFolder),
        products_(home) {}

  // Returns each source's compile, the links as one, and "(build)" for a failure that neither explains.
  std::vector<Compile> build(unsigned jobs, bool inspect) {
    view_.toolchain.spec.env.insert(benchmark_.env.begin(), benchmark_.env.end());
    make_view(view_);
    // With -k, which files compile does not depend on their order.
    Strings make{"make", "-k", formatted("-j{}", jobs),
                 "SHELL=" + (view_.folder / "bin" / kShellName).string()};
    Strings configure = configure_command();
    const Strings& given = benchmark_.build_args;
    for (size_t i = 0; i < given.size(); ++i) {
      const bool is_option = given[i].starts_with('-') || (i > 0 && given[i - 1] == "-D");
      (is_option && !benchmark_.cmake.empty() ? configure : make).push_back(given[i]);
    }
    std::string error = view_.toolchain.probe.error;
    if (error.empty() && !benchmark_.cmake.empty()) error = run_step(configure, true);
    if (error.empty()) error = run_step(make, false);

    std::vector<WrappedCall> calls = recorded_calls(view_.folder);
    const std::string bypass = error.empty() ? products_.bypass(view_, calls) : "";
    // A failure that the build passes over is a test of the compiler too.
    std::erase_if(calls, [&](const WrappedCall& call) {
      return is_probe(call) || (error.empty() && !call.compile.error.empty());
    });
    std::vector<Compile> compiles = merged(calls, inspect, jobs);
    if (contains(log_, kBypassMark)) {
      error = "the build calls an nvcc that cubench cannot replace, so it would not be this variant's";
    } else if (error.empty()) {
      error = bypass;
    } else if (std::any_of(compiles.begin(), compiles.end(),
                           [](const Compile& c) { return !c.error.empty(); })) {
      error.clear();
    }
    if (!error.empty()) compiles.push_back(build_failure(tidy(error)));
    for (Compile& compile : compiles) compile.error += left_behind_hint(compile.error);
    return compiles;
  }

  // Whether the build ran out of memory.
  [[nodiscard]] bool starved() const { return starved_; }

  // Makes the copy this variant's part of the run folder.
  void keep(Build& build) {
    write_file(job_.log_file(benchmark_index_, variant_),
               formatted("# {} under {}\n{}", build.benchmark, build.variant, log_));
    if (!build.error.empty() || !choose_program(build)) {
      fs::remove_all(home_);
      return;
    }
    Strings library_folders;
    for (const Path& file : files_below(home_)) {
      if (contains(file.filename().string(), ".so")) append_new(library_folders, file.parent_path().string());
    }
    static const Pattern library_option(R"re((?<!\S)-L ?([^\s'"]+))re");
    for (const Strings& match : library_option.find_all(log_ + " " + join(view_.flags, " ")))
      append_new(library_folders, real_path(fs::absolute(match[1], folder_)).string());
    const std::vector<Path> programs = products_.programs();
    for (const Path& file : products_.made()) {
      if (file.extension() == ".o" || contains(file.string(), "/CMakeFiles/")) fs::remove(file);
    }
    const Path kept = job_.folder_name(benchmark_index_, variant_);
    const std::string work = products_.work_hash();
    for (const Path& file : products_.binaries())
      build.companions[(kept / file.lexically_relative(home_)).string()] = hash_of_file(file);
    if (is_within(home_, job_.work)) {
      fs::create_directories(job_.run.folder / kept);
      fs::copy(home_, job_.run.folder / kept, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    }
    build.folder = (kept / folder_.lexically_relative(home_)).string();
    add_caveats(build);
    package_program(job_, benchmark_index_, variant_, library_folders, false, programs);
    build.work_hash = Hasher().add(work, build.work_hash).digest();
  }

 private:
  [[nodiscard]] Strings configure_command() const {
    const std::string view = view_.folder.string();
    Strings archs;
    for (const std::string& arch : view_.toolchain.archs) archs.push_back(arch.substr(3) + "-real");
    return {"cmake",
            "..",
            "-G",
            "Unix Makefiles",
            "--no-warn-unused-cli",
            "-DCMAKE_BUILD_TYPE=Release",
            "-DCMAKE_POLICY_VERSION_MINIMUM=3.5",
            "-DCMAKE_BUILD_RPATH_USE_ORIGIN=ON",
            "-DCMAKE_CUDA_COMPILER=" + view + "/bin/nvcc",
            "-DCMAKE_CUDA_HOST_COMPILER=" + view + "/bin/g++",
            "-DCMAKE_CUDA_ARCHITECTURES=" + join(archs, ";"),
            "-DCMAKE_LIBRARY_PATH=" + view + "/lib/stubs",
            "-DCUDA_TOOLKIT_ROOT_DIR=" + view,
            "-DCUDAToolkit_ROOT=" + view,
            "-Dcubench_DIR=" + (data_folder().parent_path() / "cmake/cubench").string()};
  }

  // Returns the first error.
  std::string run_step(const Strings& words, bool configuring) {
    fs::create_directories(folder_);
    view_.configuring = configuring;
    Command command{words, view_environment(view_), folder_, benchmark_.build_timeout};
    command.environment["PWD"] = folder_.string();
    // The copy may lie in the user's repository, which git must not find and write to.
    command.environment["GIT_CEILING_DIRECTORIES"] = home_.parent_path().string();
    command.environment["CUBENCH_ORIGINAL"] = (tree_.root / tree_.project).string();
    command.environment["CUBENCH_COPY"] = project_.string();
    command.environment["CUBENCH_COPIES"] = home_.string();
    const Finished finished = run_process(command);
    for (const Path& written : {folder_, view_.folder}) stop_if_disk_is_full(finished, written);
    starved_ = was_starved(finished);
    log_ += "$ " + quote_words(words) + "\n" + shortened(finished.output, 4 * kMebibyte) +
            shortened(finished.errors, 4 * kMebibyte);
    return finished.ok() ? "" : first_error(finished);
  }

  [[nodiscard]] std::string tidy(std::string text) const {
    text = replace_all(text, project_.string() + "/", "");
    text = replace_all(text, home_.string() + "/", home_.lexically_relative(project_).string() + "/");
    return replace_all(text, view_.folder.string(), "$CUDA_HOME");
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

  [[nodiscard]] std::string shown(const std::string& path) const {
    return is_within(path, home_) && !contains(path, " + ") ? Path(path).lexically_relative(project_).string()
                                                            : with_tilde(tidy(path));
  }

  [[nodiscard]] std::vector<Compile> merged(const std::vector<WrappedCall>& calls, bool inspect,
                                            unsigned jobs) const {
    std::vector<std::vector<Kernel>> kernels(calls.size());
    parallel_for(inspect ? calls.size() : 0, jobs, [&](size_t i) {
      kernels[i] = calls[i].compile.kernels;
      for (const std::string& stem : calls[i].modules) {
        for (Kernel& kernel : Cache::keep_module(stem)) kernels[i].push_back(std::move(kernel));
      }
    });
    std::map<std::string, int> uses;
    for (const WrappedCall& call : calls) ++uses[call.compile.source];
    std::map<std::pair<bool, std::string>, Compile> by_item;  // the link comes last
    for (size_t i = 0; i < calls.size(); ++i) {
      const Compile& part = calls[i].compile;
      const bool is_link = part.source == kLinkItem;
      std::string item = part.source.starts_with('/') ? shown(part.source) : part.source;
      if (!is_link && uses[part.source] > 1 && is_within(calls[i].output, home_))
        item += " → " + shown(calls[i].output);
      Compile& compile =
          by_item.try_emplace({is_link, item}, Compile{item, "", false, job_.batch, {{}}, 0, {}})
              .first->second;
      if (compile.error.empty()) compile.error = tidy(part.error);
      compile.size += part.size;
      compile.flags.clear();
      for (const std::string& word : part.flags)
        compile.flags.push_back(word.starts_with('/') ? shown(word) : tidy(word));
      const CompileSample& sample = part.samples.at(0);
      CompileSample& total = compile.samples[0];
      total.cpu += sample.cpu;
      total.wall += sample.wall;
      total.peak_memory = std::max(total.peak_memory, sample.peak_memory);
      for (const auto& [phase, time] : sample.phases) total.phases[phase] += time;
      std::move(kernels[i].begin(), kernels[i].end(), std::back_inserter(compile.kernels));
    }
    std::vector<Compile> compiles;
    compiles.reserve(by_item.size());
    for (auto& [item, compile] : by_item) compiles.push_back(std::move(compile));
    return compiles;
  }

  // False where there is nothing to run.
  bool choose_program(Build& build) const {
    std::string name = benchmark_.run.empty() ? "" : benchmark_.run[0];
    if (name.starts_with('/') && is_within(real_path(name), tree_.root / tree_.project))
      name = "./" + real_path(name).lexically_relative(tree_.root / tree_.project).string();
    const auto [program, problem] = products_.choose_program(name, {folder_, project_});
    if (!problem.empty()) build.compiles.push_back(build_failure(build.error = shortened(problem, 400)));
    if (!program.empty()) build.program = program.lexically_relative(folder_).string();
    return problem.empty() && !(name.empty() && program.empty());
  }

  void add_caveats(Build& build) const {
    const Toolchain& toolchain = view_.toolchain;
    for (const Compile& compile : build.compiles) {
      const Flags flags = effective_flags(toolchain, parse_flags(compile.flags, Origin::benchmark, project_));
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
  View view_;
  Path home_, project_, folder_;
  Products products_;
  std::string log_;
  bool starved_ = false;
};

// Whether the failure may come of a Makefile that does not say all that its rules depend on.
bool may_be_a_race(const std::vector<Compile>& compiles) {
  static const Pattern missing("No such file|No rule to make|file not found|cannot find|Could not open");
  return std::any_of(compiles.begin(), compiles.end(),
                     [](const Compile& compile) { return missing.found_in(compile.error); });
}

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
  const Path kept = real_path(job.run.folder / job.folder_name(benchmark, variant));
  const Path home = first && is_plain_path(kept) ? kept : spare.path() / "copy";
  std::optional<Attempt> attempt;
  const auto build_with = [&](unsigned count) {
    fs::remove_all(first ? kept : home);
    fs::remove_all(home);
    return attempt.emplace(job, benchmark, variant, tree, home).build(count, first);
  };
  std::vector<Compile> compiles;
  const auto may_need_one_job = [&] {
    return attempt->starved() ||
           (job.run.plan.benchmarks[benchmark].cmake.empty() && may_be_a_race(compiles));
  };
  admission.run([&] {
    const unsigned usual = jobs;
    compiles = build_with(usual);
    if (usual > 1 && may_need_one_job()) {
      compiles = build_with(1);
      if (!may_need_one_job()) jobs = 1;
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
