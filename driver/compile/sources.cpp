#include "compile/sources.hpp"

#include <deque>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "base/pattern.hpp"
#include "compile/database.hpp"
#include "compile/device_lambdas.hpp"
#include "compile/repeats.hpp"
#include "compile/task.hpp"
#include "config/targets.hpp"
#include "inspect/elf.hpp"
#include "inspect/includes.hpp"
#include "package/package.hpp"

namespace cubench {
namespace {

// One benchmark under one variant, while it is built.
struct PendingBuild {
  size_t benchmark;
  size_t variant;
  std::deque<Task> compiles{};
  std::optional<Task> link{};
  std::optional<Task> loadable{};  // the same program as a library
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

Strings all_sources(const Benchmark& benchmark) {
  Strings sources = benchmark.sources;
  append(sources, benchmark.optional_sources);
  return sources;
}

// Such a benchmark is compiled so that it can be linked as a library too.
bool includes_harness(const Benchmark& benchmark) {
  const Path folder = source_folder(benchmark);
  std::vector<Path> folders;
  for (const Flag& flag : parse_flags(benchmark.flags, Origin::benchmark, folder)) {
    if (flag.is("--include-path")) folders.push_back(fs::absolute(flag.value, folder));
  }
  return std::ranges::any_of(all_sources(benchmark), [&](const std::string& source) {
    return std::ranges::any_of(texts_included_by(fs::absolute(source, folder), folders),
                               [](const std::string& text) { return contains(text, "cubench/harness.cuh"); });
  });
}

class SourceBuilder {
 public:
  explicit SourceBuilder(const BuildJob& job) : job_(job) {}

  void build() {
    std::vector<TaskGroup> groups = plan_compiles();
    try {
      run_tasks(job_, groups, "compiling");
      if (job_.options.link) {
        build_runtimes();
        const std::vector<TaskGroup> links = plan_links();
        run_tasks(job_, links, "linking");
        link_loadables();
        groups.insert(groups.end(), links.begin(), links.end());
      }
      repeat(groups);
    } catch (const Error&) {
      for (const PendingBuild& pending : builds_) record_finished_rounds(pending);
      throw;
    }
    parallel_for(builds_.size(), job_.options.jobs, [&](size_t i) { record(builds_[i]); });
  }

 private:
  [[nodiscard]] const Benchmark& benchmark_of(const PendingBuild& pending) const {
    return job_.benchmark_under(pending.benchmark, pending.variant);
  }

  std::vector<TaskGroup> plan_compiles() {
    std::vector<TaskGroup> groups;
    for (size_t v = 0; v < job_.toolchains.size(); ++v) copies_.push_back(job_.copy_number(v));
    for (size_t b = 0; b < job_.run.plan.benchmarks.size(); ++b) {
      std::map<std::string, size_t> positions;  // in `groups`, by source
      const Benchmark& planned = job_.run.plan.benchmarks[b];
      const bool is_listed = !planned.sources.empty() && planned.compile_commands.empty();
      const bool is_loadable = is_listed && includes_harness(planned);
      for (size_t v = 0; v < job_.toolchains.size() && (is_listed || !planned.compile_commands.empty());
           ++v) {
        Benchmark benchmark = job_.benchmark_under(b, v);
        if (is_loadable) append(benchmark.flags, {"-Xcompiler", "-fPIC"});
        PendingBuild& pending = builds_.emplace_back(PendingBuild{b, v});
        for (auto& [name, request] : listed_sources(job_.toolchains[v], benchmark)) {
          request.object = job_.work / build_folder_name(b, v) / formatted("{}.o", pending.compiles.size());
          Task& task = pending.compiles.emplace_back(
              compile_task(job_.toolchains[v], request, {benchmark.build_timeout}, {copies_[v]}));
          task.result.compile.source = name;
          variant_of_[&task] = v;
          const auto [position, is_new] = positions.try_emplace(name, groups.size());
          if (is_new) groups.emplace_back();
          groups[position->second].push_back(&task);
        }
      }
    }
    return groups;
  }

  void repeat(const std::vector<TaskGroup>& groups) const {
    std::vector<TimedItem> items;
    for (const TaskGroup& group : groups) {
      if (!group.empty()) items.emplace_back(job_.toolchains.size());
      for (Task* task : group) items.back()[variant_of_.at(task)] = {&task->result.compile, {task->recipe}};
    }
    repeat_compiles(job_, items, items.size());
  }

  // A compilation database does not say what is linked.
  [[nodiscard]] bool has_objects(const PendingBuild& pending) const {
    if (!benchmark_of(pending).compile_commands.empty()) return false;
    const auto required = static_cast<std::ptrdiff_t>(benchmark_of(pending).sources.size());
    return std::all_of(pending.compiles.begin(), pending.compiles.begin() + required,
                       [](const Task& task) { return task.ok(); });
  }

  // The harness's runtime is the same under every variant of a toolchain, so no flag can change the timer.
  void build_runtimes() {
    const std::string header = (harness_folder() / "include/cubench/harness.cuh").string();
    std::vector<TaskGroup> groups;
    for (PendingBuild& pending : builds_) {
      const auto uses_harness = [&](const Task& task) { return has(task.result.inputs, header); };
      if (!has_objects(pending) ||
          std::none_of(pending.compiles.begin(), pending.compiles.end(), uses_harness))
        continue;
      Toolchain& plain = plain_toolchains_.emplace_back(job_.toolchains[pending.variant]);
      plain.spec = {};
      plain.ptx_target.clear();
      plain.spec.name = toolchain_name(plain.compiler);
      Strings flags = benchmark_library_flags(plain);
      append(flags, {"-Xcompiler", "-fPIC", "-I" + (harness_folder() / "include").string()});
      const CompileRequest request{
          "runtime.cu", Language::cuda, effective_flags(plain, parse_flags(flags, Origin::benchmark, "/")),
          harness_folder(), job_.work / formatted("runtime-{}/runtime.o", runtimes_.size())};
      Task task = compile_task(plain, request, {});
      const auto [entry, added] = runtimes_.try_emplace(task.key, task);
      pending.runtime = &entry->second;
      if (added) groups.push_back({pending.runtime});
    }
    run_untimed(groups, "compiling the harness", true);
  }

  void run_untimed(const std::vector<TaskGroup>& groups, const std::string& activity, bool use_cache) const {
    BuildJob untimed = job_;
    untimed.options.use_cache = use_cache;
    untimed.options.rounds = 1;
    run_tasks(untimed, groups, activity);
  }

  void plan_link(PendingBuild& pending) const {
    const Toolchain& toolchain = job_.toolchains[pending.variant];
    const Benchmark& benchmark = benchmark_of(pending);
    Strings words;
    Strings undefined;
    for (const Task& task : pending.compiles) {
      const std::optional<ElfFile> object = task.ok() ? ElfFile::open(task.output) : std::nullopt;
      if (task.ok()) words.push_back(task.output.string());
      const ElfFile::Symbols symbols = object ? object->symbols() : ElfFile::Symbols{};
      // What is not ELF is bitcode, for link-time optimisation; the linker will tell.
      pending.has_main = pending.has_main || has(symbols.defined, "main") || (task.ok() && !object);
      append(undefined, symbols.undefined);
    }
    if (!pending.has_main && pending.runtime == nullptr && !links_a_main(benchmark)) return;
    if (pending.runtime != nullptr) words.push_back(pending.runtime->output.string());
    Strings libraries = implied_libraries(undefined);
    if (pending.runtime != nullptr) append(libraries, benchmark_library_flags(toolchain));

    const Path folder = source_folder(benchmark);
    pending.link_flags = parse_flags(words, Origin::benchmark, folder);
    for (const Flags& more :
         {request_for(toolchain, benchmark, "").flags, parse_flags(libraries, Origin::benchmark, folder)}) {
      pending.link_flags.insert(pending.link_flags.end(), more.begin(), more.end());
    }
    pending.link = link_task(toolchain, pending.link_flags, folder, {benchmark.build_timeout},
                             job_.work / build_folder_name(pending.benchmark, pending.variant) / "program",
                             copies_[pending.variant]);
    if (pending.runtime != nullptr && !pending.runtime->ok()) {
      pending.link->result.compile.error =
          "the harness does not compile: " + pending.runtime->result.compile.error;
    }
  }

  std::vector<TaskGroup> plan_links() {
    parallel_for(builds_.size(), job_.options.jobs, [&](size_t i) {
      if (has_objects(builds_[i])) plan_link(builds_[i]);
    });
    std::vector<TaskGroup> groups(job_.run.plan.benchmarks.size());
    for (PendingBuild& pending : builds_) {
      if (!pending.link) continue;
      groups[pending.benchmark].push_back(&*pending.link);
      variant_of_[&*pending.link] = pending.variant;
    }
    return groups;
  }

  // They are not timed. Where one does not link, the variants run in processes of their own.
  void link_loadables() {
    const Strings words{"-shared", "-Xcompiler", "-fPIC", "-Xlinker",
                        "--version-script=" + (harness_folder() / "runtime/exports.map").string()};
    std::vector<TaskGroup> groups;
    for (PendingBuild& pending : builds_) {
      if (job_.toolchains.size() < 2 || pending.runtime == nullptr || pending.has_main || !pending.link ||
          !pending.link->ok())
        continue;
      const Path folder = source_folder(benchmark_of(pending));
      Flags flags = pending.link_flags;
      std::ranges::copy(parse_flags(words, Origin::benchmark, folder), std::back_inserter(flags));
      pending.loadable =
          link_task(job_.toolchains[pending.variant], flags, folder, {benchmark_of(pending).build_timeout},
                    pending.link->output.parent_path() / kLoadableFile, copies_[pending.variant]);
      groups.push_back({&*pending.loadable});
    }
    run_untimed(groups, "linking", job_.options.use_cache);
  }

  void record_finished_rounds(const PendingBuild& pending) const {
    for (const Task& task : pending.compiles) {
      if (!task.ok() || !task.result.compile.samples.empty())
        job_.build(pending.benchmark, pending.variant).compiles.push_back(task.result.compile);
    }
  }

  void record(PendingBuild& pending) const {
    Build& build = job_.build(pending.benchmark, pending.variant);
    const Benchmark& benchmark = benchmark_of(pending);
    const Toolchain& toolchain = job_.toolchains[pending.variant];
    std::vector<Path> objects;
    std::string log;
    if (pending.link) pending.compiles.push_back(*pending.link);
    for (Task& task : pending.compiles) {
      const Compile& compile = build.compiles.emplace_back(std::move(task.result.compile));
      log += compile.cached ? "# " + compile.source + ": from the cache\n" : task.log;
      if (compile.error.empty() && compile.source != kLinkItem) objects.push_back(task.output);
      if (build.error.empty() && !has(benchmark.optional_sources, compile.source))
        build.error = compile.error;
    }
    job_.keep_log(pending.benchmark, pending.variant, log);
    if (!build.error.empty()) return;
    for (const std::string& note :
         family_of(toolchain).caveats(toolchain, request_for(toolchain, benchmark, "").flags)) {
      if (!has(job_.run.plan.variants[pending.variant].notes, note)) build.notes.push_back(note);
    }
    if (!pending.link) return;

    build.folder = build_folder_name(pending.benchmark, pending.variant);
    build.program = "program";
    copy_whole(pending.link->output, job_.run.folder / build.folder / build.program);
    Strings folders = pending.link->search_folders;
    for (const Flag& flag : pending.link_flags) {
      if (flag.is_file() && contains(flag.name, ".so")) {
        folders.push_back(fs::absolute(flag.name, source_folder(benchmark)).parent_path().string());
      }
    }
    Packaging packaging = job_.packaging(pending.benchmark, pending.variant);
    packaging.library_folders = folders;
    packaging.has_own_main = pending.has_main;
    package_program(packaging, build);
    build.one_stream = build.kind == ProgramKind::harness && uses_one_stream(objects);
    if (!pending.loadable || !pending.loadable->ok()) return;
    copy_whole(pending.loadable->output, job_.run.folder / build.folder / kLoadableFile);
    build.loadable_hash = hash_of_file(pending.loadable->output);
  }

  const BuildJob& job_;
  std::map<const Task*, size_t> variant_of_;
  std::vector<size_t> copies_;
  std::deque<PendingBuild> builds_;
  std::deque<Toolchain> plain_toolchains_;
  std::map<std::string, Task> runtimes_;
};

}  // namespace

std::vector<ListedSource> listed_sources(const Toolchain& toolchain, const Benchmark& benchmark) {
  std::vector<ListedSource> sources;
  if (benchmark.compile_commands.empty()) {
    for (const std::string& source : all_sources(benchmark))
      sources.push_back({source, request_for(toolchain, benchmark, source)});
    return sources;
  }
  for (const DatabaseEntry& entry : read_database(benchmark)) {
    if (const std::optional<CompileRequest> request = request_for(toolchain, benchmark, entry))
      sources.push_back({entry.name, *request});
  }
  return sources;
}

CompileRequest request_for(const Toolchain& toolchain, const Benchmark& benchmark,
                           const std::string& source) {
  static const std::string harness = "-I" + (harness_folder() / "include").string();
  const Path folder = source_folder(benchmark);
  Strings words = benchmark.flags;
  Strings all = words;
  append(all, toolchain.spec.flags);
  if (!source.empty() && has_device_lambda(source, parse_flags(all, Origin::benchmark, folder), folder))
    words.emplace_back("--extended-lambda");
  words.push_back(harness);
  const Flags own = parse_flags(words, Origin::benchmark, folder);
  const Language language =
      value_of(own, "--x").value_or("").starts_with("cu") ? Language::cuda : language_of(source);
  return {source, language, effective_flags(toolchain, own), folder, {}};
}

void build_from_sources(const BuildJob& job) {
  SourceBuilder(job).build();
}

}  // namespace cubench
