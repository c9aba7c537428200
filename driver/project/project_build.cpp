// Building the copy. project_keeping.cpp has what is then kept of it.
#include "project/project_build.hpp"

#include "base/diagnosis.hpp"
#include "base/hash.hpp"
#include "compile/revision.hpp"
#include "compile/task.hpp"
#include "config/targets.hpp"
#include "package/support.hpp"
#include "project/build_system.hpp"

namespace cubench {
namespace {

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

// The copy is built where it will run, since programs often hold their folder's name; unless that name would
// trouble a build.
Path place_to_build(const Path& kept, const Path& scratch) {
  fs::remove_all(kept);
  return is_plain_path(kept) ? kept : scratch / "copy";
}

}  // namespace

ProjectBuild::ProjectBuild(const BuildJob& job, size_t benchmark, size_t variant, const ProjectTree& tree,
                           ShimSession session)
    : job_(job),
      benchmark_index_(benchmark),
      variant_(variant),
      benchmark_(job.benchmark_under(benchmark, variant)),
      tree_(tree),
      build_(job.build(benchmark, variant)),
      scratch_(job.work),
      kept_(real_path(job.run.folder / build_folder_name(benchmark, variant))),
      copy_(copy_project(tree, place_to_build(kept_, scratch_.path()))),
      folder_(build_folder(benchmark_, copy_.project)),
      shim_{.folder = scratch_.path() / "cuda",
            .toolchain = job.toolchains[variant],
            .flags = pinned_flags(benchmark_),
            .session = std::move(session),
            .host_is_compared = !benchmark_.gpu},
      products_(copy_.top) {
  shim_.session.top = copy_.top.string();
  shim_.session.project = copy_.project.string();
  shim_.session.run_folder = folder_.string();
  shim_.toolchain.spec.env.insert(benchmark_.env.begin(), benchmark_.env.end());
  append(shim_.toolchain.spec.pass_env, benchmark_.pass_env);
}

void ProjectBuild::build(unsigned jobs) {
  std::string error = shim_.toolchain.probe.error;
  if (error.empty()) error = run_build_system(jobs);
  std::vector<RecordedCall> calls = recorded_calls(shim_.folder);
  const std::string bypass = products_.bypass(shim_, calls);
  is_own_work_ = bypass.empty();
  // A failure that the build passes over is a test of the compiler too.
  std::erase_if(calls, [&](const RecordedCall& call) {
    return is_probe(call) || (error.empty() && !call.compile.error.empty());
  });

  const PathNames names(copy_, shim_.folder, shim_.toolchain.spec.pass_env);
  calls_ = merge_calls(calls, names);
  std::vector<Compile>& compiles = build_.compiles;
  compiles.clear();
  for (MergedCalls& each : calls_) compiles.push_back(std::move(each.compile));
  if (error.empty()) {
    error = bypass;
  } else if (std::ranges::any_of(compiles, [](const Compile& compile) { return !compile.error.empty(); })) {
    error.clear();
  }
  if (!error.empty()) compiles.push_back({.source = std::string(kBuildItem), .error = names.in_text(error)});
  build_.error.clear();
  for (Compile& compile : compiles) {
    const std::string hint = left_behind_hint(compile.error);
    compile.error += hint;
    if (!hint.empty()) compile.diagnostics.clear();
    if (build_.error.empty()) build_.error = compile.error;
  }
  job_.keep_log(benchmark_index_, variant_, log_);
  if (build_.error.empty()) add_caveats();
}

std::vector<TimedCompile> ProjectBuild::timed_compiles() const {
  Environment environment;
  if (!calls_.empty()) redirect(environment);
  std::vector<TimedCompile> timed;
  timed.reserve(calls_.size());
  for (size_t i = 0; i < calls_.size(); ++i)
    timed.push_back({&build_.compiles[i], calls_[i].recipes, environment});
  return timed;
}

// The user's folders that the copy stands for.
Redirection::Copies ProjectBuild::copies() const {
  Redirection::Copies copies = copy_.link_targets;
  for (const Path& part : tree_.parts) {
    if (is_folder(tree_.root / part)) copies.emplace_back(tree_.root / part, copy_.top / part);
  }
  // A build or a script that names the working tree means its own revision.
  const Checkout* checkout = checkout_of(benchmark_, shim_.toolchain.spec);
  for (const Path& part : checkout != nullptr ? tree_.parts : std::vector<Path>{}) {
    const Path top = without_tilde(checkout->top);
    const Path working =
        real_path(without_tilde(checkout->original) / (tree_.root / part).lexically_relative(top));
    if (is_within(tree_.root / part, top) && working != tree_.root / part)
      copies.emplace_back(working, copy_.top / part);
  }
  return copies;
}

Redirection ProjectBuild::redirection() const {
  const Toolchain& toolchain = shim_.toolchain;
  Redirection redirection{.replaced = copies(),
                          .spared = {real_path(job_.run.folder), job_.work, real_path(cache_folder()),
                                     own_executable(), real_path(data_folder()), harness_folder()},
                          .system = {shim_.folder, toolchain.toolkit.root}};
  // Toolchains may be installed inside the project.
  for (const Tool* tool : {&toolchain.compiler, &toolchain.host}) {
    const Path prefix = real_path(tool->path).parent_path().parent_path();
    if (!is_within(copy_.top, prefix) && !is_within(tree_.root, prefix)) redirection.system.push_back(prefix);
  }
  std::vector<Path> surroundings = tree_.surroundings;
  if (const Checkout* checkout = checkout_of(benchmark_, toolchain.spec))
    surroundings.push_back(without_tilde(checkout->original));
  for (const Path& folder : surroundings) {
    const bool has_copy = is_within(folder, tree_.root);
    const Path copy = has_copy ? real_path(copy_.top / folder.lexically_relative(tree_.root))
                               : scratch_.path() / "written" / hash_of(folder.string());
    fs::create_directories(copy);
    redirection.overlaid.emplace_back(folder, copy);
  }
  return redirection;
}

void ProjectBuild::redirect(Environment& environment) const {
  redirection().apply(scratch_.path() / "redirect.so", scratch_.path() / "rules", environment);
}

// Returns the first error.
std::string ProjectBuild::run_build_system(unsigned jobs) {
  make_shim_toolkit(shim_);
  copy_whole(build_redirect_library(shim_.toolchain.host), scratch_.path() / "redirect.so");
  const BuildSteps steps = build_steps(benchmark_, tree_, shim_, jobs);
  const std::string error = steps.configure.empty() ? "" : run_step(steps.configure, steps.environment, true);
  return error.empty() ? run_step(steps.build, steps.environment, false) : error;
}

std::string ProjectBuild::run_step(const Strings& words, const Environment& more, bool configuring) {
  fs::create_directories(folder_);
  shim_.configuring = configuring;
  Command command{words, shim_environment(shim_), folder_, benchmark_.build_timeout};
  command.environment.insert(more.begin(), more.end());
  command.environment["PWD"] = folder_.string();
  // The copy may lie in the user's repository, which git must not find and write to.
  command.environment["GIT_CEILING_DIRECTORIES"] = copy_.top.parent_path().string();
  redirect(command.environment);
  const Finished finished = run_process(command);
  for (const Path& written : {folder_, shim_.folder}) stop_if_disk_is_full(finished, written);
  starved_ = was_starved(finished);
  may_have_raced_ = benchmark_.build_system() == BuildSystem::make && lacked_a_file(finished);
  const std::string printed =
      shortened(finished.output, 4 * kMebibyte) + shortened(finished.errors, 4 * kMebibyte);
  log_ += "$ " + quote_words(words) + "\n" + without_values_of(shim_.toolchain.spec.pass_env, printed);
  return finished.ok() ? "" : first_error(finished);
}

std::string ProjectBuild::left_behind_hint(const std::string& error) const {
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

void ProjectBuild::add_caveats() const {
  const Toolchain& toolchain = shim_.toolchain;
  for (const Compile& compile : build_.compiles) {
    const Flags flags =
        effective_flags(toolchain, parse_flags(compile.flags, Origin::benchmark, copy_.project));
    for (const std::string& note : family_of(toolchain).caveats(toolchain, flags)) {
      if (!has(job_.run.plan.variants[variant_].notes, note)) append_new(build_.notes, note);
    }
  }
}

}  // namespace cubench
