#include "compile/sources.hpp"

#include <deque>

#include "analyze/rows.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/pattern.hpp"
#include "compile/package.hpp"
#include "compile/task.hpp"
#include "config/targets.hpp"
#include "inspect/elf.hpp"

namespace cubench {
namespace {

Path harness_folder() {
  return real_path(data_folder() / "benchmarks/harness");
}

// One benchmark under one variant, while it is built.
struct Cell {
  size_t benchmark;
  size_t variant;
  std::deque<Task> compiles{};
  std::optional<Task> link{};
  Flags link_flags{};
  Task* runtime = nullptr;
  bool has_main = false;
};

// The libraries that the objects plainly call, so that a lone file needs no flags.
Strings implied_libraries(const Strings& undefined) {
  static const std::vector<std::pair<Pattern, const char*>> libraries{
      {Pattern("^_ZN9benchmark"), "-lbenchmark"}, {Pattern("^cublasLt"), "-lcublasLt"},
      {Pattern("^cublas[A-KM-Z]"), "-lcublas"},   {Pattern("^cufft[A-Z]"), "-lcufft"},
      {Pattern("^curand[A-Z]"), "-lcurand"},      {Pattern("^cusparse[A-Z]"), "-lcusparse"},
      {Pattern("^cusolver[A-Z]"), "-lcusolver"},  {Pattern("^nccl[A-Z]"), "-lnccl"},
      {Pattern("^nvrtc[A-Z]"), "-lnvrtc"},        {Pattern("^cu[A-Z][a-z]"), "-lcuda"}};
  const std::string names = join(undefined, "\n");
  Strings flags;
  for (const auto& [pattern, flag] : libraries) {
    if (pattern.found_in(names)) flags.emplace_back(flag);
  }
  return flags;
}

// Flags that find Google Benchmark, also for a host compiler that has a system root of its own.
Strings benchmark_library_flags(const Toolchain& toolchain) {
  // The compiler finds the system's header first, so the library must be the system's too.
  if (toolchain.host.sysroot.empty() && is_file("/usr/include/benchmark/benchmark.h"))
    return {"-lbenchmark", "-ldl"};
  // A conda environment has it beside cubench, wherever the package was built.
  const Path prefix = data_folder().parent_path().parent_path();
  const bool beside = is_file(prefix / "lib/libbenchmark.so");
  const Path headers = beside ? prefix / "include" : CUBENCH_BENCHMARK_INCLUDE;
  const Path libraries = beside ? prefix / "lib" : CUBENCH_BENCHMARK_LIBRARIES;
  return {"-Xcompiler", "-idirafter" + headers.string(), (libraries / "libbenchmark.so").string(),
          "-Wl,--allow-shlib-undefined", "-ldl"};
}

// As Google Benchmark's -lbenchmark_main and NVBench's main.cu.o bring one.
bool links_a_main(const Benchmark& benchmark) {
  return std::ranges::any_of(benchmark.flags, [&](const std::string& flag) {
    const std::optional<ElfFile> object = ElfFile::open(fs::absolute(flag, source_folder(benchmark)));
    return object ? has(object->symbols().defined, "main")
                  : flag.ends_with("_main") || flag.ends_with("main.a");
  });
}

class SourceBuilder {
 public:
  explicit SourceBuilder(const BuildJob& job)
      : job_(job), rounds_(job.options.rounds.value_or(kUsualCompileRounds)) {}

  void build() {
    const std::vector<TaskGroup> groups = plan_compiles();
    const Clock::time_point start = Clock::now();
    try {
      run_tasks(job_, groups, rounds_, "compiling");
      if (!job_.options.rounds) extend_to_verdict(groups, since(start));
      if (job_.options.link) {
        build_runtimes();
        run_tasks(job_, plan_links(), rounds_, "linking");
      }
    } catch (const Error&) {
      for (const Cell& cell : cells_) record_finished_rounds(cell);
      throw;
    }
    parallel_for(cells_.size(), job_.options.jobs, [&](size_t i) { record(cells_[i]); });
  }

 private:
  [[nodiscard]] const Benchmark& benchmark_of(const Cell& cell) const {
    return job_.run.plan.benchmarks[cell.benchmark];
  }

  // How many earlier variants are the same as this one. Each is built and timed for itself.
  [[nodiscard]] size_t copy_number(size_t variant) const {
    const auto unnamed = [&](size_t v) {
      VariantSpec spec = job_.run.plan.variants[v].spec;
      spec.name.clear();
      return spec;
    };
    size_t copies = 0;
    for (size_t earlier = 0; earlier < variant; ++earlier)
      copies += unnamed(earlier) == unnamed(variant) ? 1 : 0;
    return copies;
  }

  std::vector<TaskGroup> plan_compiles() {
    std::vector<TaskGroup> groups;
    for (size_t v = 0; v < job_.toolchains.size(); ++v) copies_.push_back(copy_number(v));
    for (size_t b = 0; b < job_.run.plan.benchmarks.size(); ++b) {
      const Benchmark& benchmark = job_.run.plan.benchmarks[b];
      const Strings sources = all_sources(benchmark);
      const size_t first = groups.size();
      groups.resize(first + sources.size());
      for (size_t v = 0; v < job_.toolchains.size() && !sources.empty(); ++v) {
        Cell& cell = cells_.emplace_back(Cell{b, v});
        for (size_t s = 0; s < sources.size(); ++s) {
          const Path object = job_.work / job_.folder_name(b, v) / formatted("{}.o", s);
          groups[first + s].push_back(&cell.compiles.emplace_back(
              compile_task(job_.toolchains[v], request_for(job_.toolchains[v], benchmark, sources[s]),
                           {benchmark.build_timeout}, object, copies_[v])));
        }
      }
    }
    return groups;
  }

  // A verdict on compile time needs ten rounds or more, which only a small build affords unasked.
  void extend_to_verdict(const std::vector<TaskGroup>& groups, Seconds spent) {
    constexpr Seconds kAffordable{10};
    const size_t variants = job_.toolchains.size();
    for (const TaskGroup& group : groups) {
      for (const Task* task : group) {
        if (task->result.compile.cached) return;
      }
    }
    const auto needed =
        static_cast<int>(compile_test(groups.size() + (cells_.size() / variants), variants).look(0));
    if (variants == 1 || spent / rounds_ * (needed - rounds_) > kAffordable) return;
    rounds_ = needed;
    run_tasks(job_, groups, rounds_, "compiling");
  }

  [[nodiscard]] bool has_objects(const Cell& cell) const {
    const auto required = static_cast<std::ptrdiff_t>(benchmark_of(cell).sources.size());
    return std::all_of(cell.compiles.begin(), cell.compiles.begin() + required,
                       [](const Task& task) { return task.ok(); });
  }

  // The harness's runtime is the same under every variant of a toolchain, so no flag can change the timer.
  void build_runtimes() {
    const std::string header = (harness_folder() / "include/cubench/harness.cuh").string();
    std::vector<TaskGroup> groups;
    for (Cell& cell : cells_) {
      const auto uses_harness = [&](const Task& task) { return has(task.result.inputs, header); };
      if (!has_objects(cell) || std::none_of(cell.compiles.begin(), cell.compiles.end(), uses_harness))
        continue;
      Toolchain& plain = plain_toolchains_.emplace_back(job_.toolchains[cell.variant]);
      plain.spec = {};
      plain.spec.name = toolchain_name(plain.compiler);
      Strings flags = benchmark_library_flags(plain);
      flags.push_back("-I" + (harness_folder() / "include").string());
      const CompileRequest request{"runtime.cu",
                                   Language::cuda,
                                   effective_flags(plain, parse_flags(flags, Origin::benchmark, "/")),
                                   harness_folder(),
                                   {}};
      Task task =
          compile_task(plain, request, {}, job_.work / formatted("runtime-{}/runtime.o", runtimes_.size()));
      const auto [entry, added] = runtimes_.try_emplace(task.key, task);
      cell.runtime = &entry->second;
      if (added) groups.push_back({cell.runtime});
    }
    BuildJob untimed = job_;
    untimed.options.use_cache = true;
    run_tasks(untimed, groups, 1, "compiling the harness");
  }

  void plan_link(Cell& cell) const {
    const Toolchain& toolchain = job_.toolchains[cell.variant];
    const Benchmark& benchmark = benchmark_of(cell);
    Strings words;
    Strings undefined;
    for (const Task& task : cell.compiles) {
      const std::optional<ElfFile> object = task.ok() ? ElfFile::open(task.output) : std::nullopt;
      if (task.ok()) words.push_back(task.output.string());
      const ElfFile::Symbols symbols = object ? object->symbols() : ElfFile::Symbols{};
      // What is not ELF is bitcode, for link-time optimisation; the linker will tell.
      cell.has_main = cell.has_main || has(symbols.defined, "main") || (task.ok() && !object);
      append(undefined, symbols.undefined);
    }
    if (!cell.has_main && cell.runtime == nullptr && !links_a_main(benchmark)) return;
    if (cell.runtime != nullptr) words.push_back(cell.runtime->output.string());
    Strings libraries = implied_libraries(undefined);
    if (cell.runtime != nullptr) append(libraries, benchmark_library_flags(toolchain));

    const Path folder = source_folder(benchmark);
    cell.link_flags = parse_flags(words, Origin::benchmark, folder);
    for (const Flags& more :
         {request_for(toolchain, benchmark, "").flags, parse_flags(libraries, Origin::benchmark, folder)}) {
      cell.link_flags.insert(cell.link_flags.end(), more.begin(), more.end());
    }
    cell.link = link_task(toolchain, cell.link_flags, folder, {benchmark.build_timeout},
                          job_.work / job_.folder_name(cell.benchmark, cell.variant) / "program",
                          copies_[cell.variant]);
    if (cell.runtime != nullptr && !cell.runtime->ok()) {
      cell.link->result.compile.error = "the harness does not compile: " + cell.runtime->result.compile.error;
    }
  }

  std::vector<TaskGroup> plan_links() {
    parallel_for(cells_.size(), job_.options.jobs, [&](size_t i) {
      if (has_objects(cells_[i])) plan_link(cells_[i]);
    });
    std::vector<TaskGroup> groups(job_.run.plan.benchmarks.size());
    for (Cell& cell : cells_) {
      if (cell.link) groups[cell.benchmark].push_back(&*cell.link);
    }
    return groups;
  }

  void record_finished_rounds(const Cell& cell) const {
    for (const Task& task : cell.compiles) {
      Compile compile = task.result.compile;
      compile.samples.erase(std::ranges::find(compile.samples, CompileSample{}), compile.samples.end());
      if (!task.ok() || !compile.samples.empty())
        job_.build(cell.benchmark, cell.variant).compiles.push_back(std::move(compile));
    }
  }

  void record(Cell& cell) const {
    Build& build = job_.build(cell.benchmark, cell.variant);
    const Benchmark& benchmark = benchmark_of(cell);
    const Toolchain& toolchain = job_.toolchains[cell.variant];
    std::vector<Path> objects;
    std::string log;
    if (cell.link) cell.compiles.push_back(*cell.link);
    for (Task& task : cell.compiles) {
      const Compile& compile = build.compiles.emplace_back(std::move(task.result.compile));
      log += compile.cached ? "# " + compile.source + ": from the cache\n" : task.log;
      if (compile.error.empty() && compile.source != kLinkItem) objects.push_back(task.output);
      if (build.error.empty() && !has(benchmark.optional_sources, compile.source))
        build.error = compile.error;
    }
    write_file(job_.log_file(cell.benchmark, cell.variant),
               formatted("# {} under {}\n{}", build.benchmark, build.variant, log));
    if (!build.error.empty()) return;
    for (const std::string& note :
         family_of(toolchain).caveats(toolchain, request_for(toolchain, benchmark, "").flags)) {
      if (!has(job_.run.plan.variants[cell.variant].notes, note)) build.notes.push_back(note);
    }
    if (!cell.link) return;

    build.folder = job_.folder_name(cell.benchmark, cell.variant);
    build.program = "program";
    copy_whole(cell.link->output, job_.run.folder / build.folder / build.program);
    Strings folders = cell.link->search_folders;
    for (const Flag& flag : cell.link_flags) {
      if (flag.is_file() && contains(flag.name, ".so")) {
        folders.push_back(fs::absolute(flag.name, source_folder(benchmark)).parent_path().string());
      }
    }
    package_program(job_, cell.benchmark, cell.variant, folders, cell.has_main);
    build.one_stream = build.kind == ProgramKind::harness && uses_one_stream(objects);
  }

  const BuildJob& job_;
  int rounds_;
  std::vector<size_t> copies_;
  std::deque<Cell> cells_;
  std::deque<Toolchain> plain_toolchains_;
  std::map<std::string, Task> runtimes_;
};

}  // namespace

Strings all_sources(const Benchmark& benchmark) {
  Strings sources = benchmark.sources;
  append(sources, benchmark.optional_sources);
  return sources;
}

CompileRequest request_for(const Toolchain& toolchain, const Benchmark& benchmark,
                           const std::string& source) {
  static const std::string harness = "-I" + (harness_folder() / "include").string();
  const Path folder = source_folder(benchmark);
  Strings words = benchmark.flags;
  words.push_back(harness);
  // clang takes such lambdas anyway. nvcc's option for them costs it a third of a second, so it is no
  // default.
  static const Pattern device_lambda(R"(\]\s*__(device|host)__)");
  const std::string text = read_if_present(fs::absolute(source, folder)).value_or("");
  if (device_lambda.found_in(text)) words.emplace_back("--extended-lambda");
  const Flags own = parse_flags(words, Origin::benchmark, folder);
  const Language language =
      value_of(own, "--x").value_or("").starts_with("cu") ? Language::cuda : language_of(source);
  return {source, language, effective_flags(toolchain, own), folder, {}};
}

void build_from_sources(const BuildJob& job) {
  SourceBuilder(job).build();
}

}  // namespace cubench
