#include "compile/project.hpp"

#include <numeric>
#include <random>
#include <set>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/process.hpp"
#include "base/progress.hpp"
#include "compile/package.hpp"
#include "compile/tree.hpp"
#include "compile/wrapper.hpp"
#include "config/targets.hpp"
#include "inspect/elf.hpp"
#include "toolchain/flags.hpp"

namespace cubench {
namespace {

constexpr const char* kCMakeFolder = "cubench-build";

// One build of one copy.
class Attempt {
 public:
  Attempt(const BuildJob& job, size_t benchmark, size_t variant, const ProjectTree& tree, const Path& home)
      : job_(job),
        benchmark_index_(benchmark),
        variant_(variant),
        benchmark_(job.run.plan.benchmarks[benchmark]),
        toolchain_(job.toolchains[variant]),
        view_(job.work),
        home_(home),
        project_(copy_project(tree, home)),
        folder_(benchmark_.cmake.empty() ? project_ : project_ / kCMakeFolder) {
    const std::vector<Path> copied = files_below(home_);
    copied_.insert(copied.begin(), copied.end());
  }

  // Returns each source's compile, the links as one, and "(build)" for a failure that neither explains.
  std::vector<Compile> build(unsigned jobs, bool inspect) {
    make_view(view_.path(), toolchain_, pinned_flags(), !benchmark_.gpu);
    std::string error = toolchain_.probe.error;
    if (error.empty() && !benchmark_.cmake.empty()) error = run_step(configure_command(), true);
    Strings make{"make", "-j" + std::to_string(jobs),
                 "SHELL=" + (view_.path() / "bin/cubench-shell").string()};
    if (benchmark_.cmake.empty()) append(make, benchmark_.build_args);
    for (const std::string& word : benchmark_.cmake.empty() ? Strings{} : benchmark_.build_args) {
      if (!word.starts_with('-')) make.push_back(word);
    }
    if (error.empty()) error = run_step(make, false);

    const std::vector<WrappedCall> calls = recorded_calls(view_.path());
    std::vector<Compile> compiles = merged(calls, inspect);
    if (contains(log_, kBypassMark)) {
      error = "the build calls an nvcc that cubench cannot replace, so it would not be this variant's";
    } else if (error.empty()) {
      error = bypass(calls);
      // A failure that the build itself passes over is a test of the compiler.
      std::erase_if(compiles, [](const Compile& compile) { return !compile.error.empty(); });
    } else if (std::any_of(compiles.begin(), compiles.end(),
                           [](const Compile& c) { return !c.error.empty(); })) {
      return compiles;
    }
    if (!error.empty()) compiles.push_back({"(build)", tidy(error), false, "", {}, 0, {}});
    return compiles;
  }

  // Makes the copy this variant's part of the run folder.
  void keep(Build& build) {
    write_file(job_.log_file(benchmark_index_, variant_),
               formatted("# {} under {}\n{}", build.benchmark, build.variant, log_));
    const Path kept = job_.run.folder / job_.folder_name(benchmark_index_, variant_);
    if (!build.error.empty() || !choose_program(build)) {
      fs::remove_all(home_);
      return;
    }
    Strings library_folders;
    for (const Path& file : files_below(home_)) {
      if (contains(file.filename().string(), ".so")) append_new(library_folders, file.parent_path().string());
      const bool made = !copied_.contains(file);
      if (made && (file.extension() == ".o" || contains(file.string(), "/CMakeFiles/"))) fs::remove(file);
      if (is_within(home_, job_.work) && is_file(file))
        copy_whole(file, kept / file.lexically_relative(home_));
    }
    for (const Flag& flag : parse_flags(words_in_log("-L"), Origin::benchmark, folder_)) {
      if (flag.is("--library-path"))
        append_new(library_folders, real_path(fs::absolute(flag.value, folder_)).string());
    }
    const Path relative = folder_.lexically_relative(home_);
    build.folder =
        (Path(job_.folder_name(benchmark_index_, variant_)) / (relative == "." ? "" : relative)).string();
    package_program(job_, benchmark_index_, variant_, library_folders);
  }

 private:
  // The benchmark's flags, with their paths made good for any folder.
  [[nodiscard]] Strings pinned_flags() const {
    Strings words;
    for (Flag flag : parse_flags(benchmark_.flags, Origin::benchmark, source_folder(benchmark_))) {
      if (flag.rule != nullptr && flag.rule->value == "paths")
        flag.value = fs::absolute(flag.value, source_folder(benchmark_)).string();
      append(words, nvcc_spelling(flag));
    }
    return words;
  }

  [[nodiscard]] Strings words_in_log(const std::string& start) const {
    Strings words;
    for (const std::string& word : split(replace_all(log_, "\n", " "), ' ')) {
      if (word.starts_with(start) && word.size() > start.size()) append_new(words, word);
    }
    return words;
  }

  [[nodiscard]] Strings configure_command() const {
    const std::string view = view_.path().string();
    Strings archs;
    for (const std::string& arch : toolchain_.archs) archs.push_back(arch.substr(3) + "-real");
    Strings words{"cmake",
                  "..",
                  "-G",
                  "Unix Makefiles",
                  "-DCMAKE_BUILD_TYPE=Release",
                  "--no-warn-unused-cli",
                  "-DCMAKE_CUDA_COMPILER=" + view + "/bin/nvcc",
                  "-DCMAKE_CUDA_HOST_COMPILER=" + toolchain_.host.path,
                  "-DCMAKE_CUDA_ARCHITECTURES=" + join(archs, ";"),
                  "-DCUDA_TOOLKIT_ROOT_DIR=" + view,
                  "-DCUDAToolkit_ROOT=" + toolchain_.toolkit.root,
                  "-Dcubench_DIR=" + (data_folder().parent_path() / "cmake/cubench").string(),
                  "-DCMAKE_BUILD_RPATH_USE_ORIGIN=ON"};
    std::copy_if(benchmark_.build_args.begin(), benchmark_.build_args.end(), std::back_inserter(words),
                 [](const std::string& word) { return word.starts_with('-'); });
    return words;
  }

  // Returns the first error.
  std::string run_step(const Strings& words, bool configuring) {
    fs::create_directories(folder_);
    Command command{words, view_environment(view_.path(), toolchain_, configuring), folder_,
                    benchmark_.build_timeout};
    command.environment.insert(benchmark_.env.begin(), benchmark_.env.end());
    const Finished finished = run_process(command);
    log_ += "$ " + quote_words(words) + "\n" + shortened(finished.output, 4 * kMebibyte) +
            shortened(finished.errors, 4 * kMebibyte);
    return finished.ok() ? "" : first_error(finished);
  }

  [[nodiscard]] std::string tidy(const std::string& text) const {
    return replace_all(replace_all(text, project_.string() + "/", ""), home_.string() + "/", "");
  }

  [[nodiscard]] std::vector<Compile> merged(const std::vector<WrappedCall>& calls, bool inspect) const {
    std::map<std::string, int> uses;
    for (const WrappedCall& call : calls) ++uses[call.compile.source];
    std::map<std::string, Compile> by_item;
    for (const WrappedCall& call : calls) {
      std::string item = call.compile.source;
      if (item.starts_with('/'))
        item = is_within(item, home_) ? Path(item).lexically_relative(project_).string() : with_tilde(item);
      if (item != kLinkItem && uses[call.compile.source] > 1 && is_within(call.output, home_))
        item += " → " + tidy(call.output);
      Compile& compile =
          by_item.try_emplace(item, Compile{item, "", false, job_.batch, {{}}, 0, {}}).first->second;
      if (compile.error.empty()) compile.error = tidy(call.compile.error);
      compile.size += call.compile.size;
      compile.flags = call.compile.flags;
      for (std::string& word : compile.flags)
        word = is_within(word, home_) ? Path(word).lexically_relative(project_).string()
                                      : with_tilde(tidy(word));
      const CompileSample& sample = call.compile.samples.at(0);
      CompileSample& total = compile.samples[0];
      total.cpu += sample.cpu;
      total.wall += sample.wall;
      total.peak_memory = std::max(total.peak_memory, sample.peak_memory);
      for (const auto& [phase, time] : sample.phases) total.phases[phase] += time;
      for (const std::string& stem : inspect ? call.modules : Strings{}) {
        for (Kernel& kernel : Cache::keep_module(stem)) compile.kernels.push_back(std::move(kernel));
      }
    }
    std::vector<Compile> compiles;
    compiles.reserve(by_item.size());
    for (auto& [item, compile] : by_item) compiles.push_back(std::move(compile));
    std::stable_partition(compiles.begin(), compiles.end(),
                          [](const Compile& c) { return c.source != kLinkItem; });
    return compiles;
  }

  // Why what was built is not the variant's own work; "" if it is.
  [[nodiscard]] std::string bypass(const std::vector<WrappedCall>& calls) const {
    const bool compiled = std::any_of(calls.begin(), calls.end(), [&](const WrappedCall& call) {
      return call.compile.error.empty() &&
             (call.is_cuda || (!benchmark_.gpu && call.compile.source != kLinkItem));
    });
    if (!compiled) {
      return formatted(
          "the build never called the variant's compiler, so there is nothing to compare; it must call {}",
          benchmark_.gpu ? "nvcc (for host code, set gpu = false)" : "cc, c++ or nvcc by name");
    }
    std::set<Path> outputs;
    for (const WrappedCall& call : calls) outputs.insert(call.output);
    for (const Path& file : files_below(home_)) {
      if (file.extension() != ".o" || outputs.contains(file) || contains(file.string(), "/CompilerId"))
        continue;
      // nvlink's output holds GPU code too, and is known by the symbols that it defines.
      if (holds_gpu_code(file) &&
          !contains(join(ElfFile::open(file)->symbols().defined, " "), "__cudaRegisterLinkedBinary")) {
        return file.string() + " holds GPU code that the variant's compiler did not make";
      }
    }
    return "";
  }

  // False where there is nothing to run.
  bool choose_program(Build& build) const {
    std::vector<Path> programs;
    for (const Path& file : files_below(home_)) {
      const bool is_new = !copied_.contains(file) || fs::last_write_time(file) >= began_;
      const std::optional<ElfFile> elf = is_new && is_program(file) ? ElfFile::open(file) : std::nullopt;
      if (elf && elf->is_dynamic_program() && !contains(file.string(), "/CMakeFiles/"))
        programs.push_back(file);
    }
    Strings names;
    for (const Path& program : programs) names.push_back("./" + program.lexically_relative(folder_).string());
    std::string problem;
    if (!benchmark_.run.empty()) {
      const std::string& name = benchmark_.run[0];
      for (const Path& base : {folder_, project_}) {
        if (build.program.empty() && Path(name).is_relative() && is_program(base / name)) {
          build.program = real_path(base / name).lexically_relative(folder_).string();
        }
      }
      if (!build.program.empty() || find_program(name)) return true;
      problem = formatted("the build made no {}; it made: {}", name,
                          names.empty() ? "no program" : join(names, ", "));
    } else if (programs.size() > 1) {
      problem = "the build made several programs; choose one with `run` in a TOML file: " + join(names, ", ");
    } else if (!programs.empty()) {
      build.program = names[0].substr(2);
    }
    if (!problem.empty())
      build.compiles.push_back({"(build)", build.error = shortened(problem, 400), false, "", {}, 0, {}});
    return !build.program.empty();
  }

  const BuildJob& job_;
  size_t benchmark_index_;
  size_t variant_;
  const Benchmark& benchmark_;
  const Toolchain& toolchain_;
  std::time_t began_ = std::time(nullptr) - 1;
  TempFolder view_;
  Path home_, project_, folder_;
  std::set<Path> copied_;
  std::string log_;
};

void build_round(const BuildJob& job, size_t benchmark, size_t variant, const ProjectTree& tree, bool first,
                 unsigned jobs) {
  Build& build = job.build(benchmark, variant);
  if (!build.error.empty()) return;
  // The copy that is kept is built where it will run, since programs often hold their folder's name.
  const TempFolder spare(job.work);
  const Path kept = real_path(job.run.folder / job.folder_name(benchmark, variant));
  if (first) fs::remove_all(kept);
  Attempt attempt(job, benchmark, variant, tree, first && is_plain_path(kept) ? kept : spare.path() / "copy");
  std::vector<Compile> compiles = attempt.build(jobs, first);
  if (first) {
    build.compiles = std::move(compiles);
    for (const Compile& compile : build.compiles) {
      if (build.error.empty()) build.error = compile.error;
    }
    attempt.keep(build);
    return;
  }
  std::map<std::string, const Compile*> again;
  for (const Compile& compile : compiles) again[compile.source] = &compile;
  for (Compile& compile : build.compiles) {
    const Compile* same = again[compile.source];
    if (same != nullptr && same->error.empty()) compile.samples.push_back(same->samples.at(0));
  }
}

void build_project(const BuildJob& job, size_t benchmark) {
  constexpr Seconds kQuickRound{30};
  const ProjectTree tree = survey_project(job.run.plan.benchmarks[benchmark]);
  // A project with few files cannot use every job, so its variants build side by side.
  const unsigned width = std::clamp(tree.sources, 1U, job.options.jobs);
  std::vector<size_t> order(job.toolchains.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937_64 random(job.run.plan.settings.seed);
  int rounds = job.options.rounds.value_or(kUsualCompileRounds);
  Progress progress("building " + job.run.plan.benchmarks[benchmark].name, rounds * order.size());
  for (int round = 0; round < rounds; ++round) {
    const Clock::time_point start = Clock::now();
    std::shuffle(order.begin(), order.end(), random);
    parallel_for(order.size(), job.options.jobs / width, [&](size_t i) {
      build_round(job, benchmark, order[i], tree, round == 0, width);
      progress.step("under " + job.toolchains[order[i]].spec.name);
    });
    if (!job.options.rounds && round == 0 && since(start) > kQuickRound) rounds = 1;
  }
}

}  // namespace

void build_projects(const BuildJob& job) {
  for (size_t benchmark = 0; benchmark < job.run.plan.benchmarks.size(); ++benchmark) {
    if (job.run.plan.benchmarks[benchmark].is_project()) build_project(job, benchmark);
  }
}

}  // namespace cubench
