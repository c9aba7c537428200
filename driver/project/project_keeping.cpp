// Turns a built copy into its variant's part of the run folder.
#include "base/hash.hpp"

#include <cstring>
#include "base/pattern.hpp"
#include "config/targets.hpp"
#include "inspect/elf.hpp"
#include "project/project_build.hpp"
#include "project/pruning.hpp"

namespace cubench {
namespace {

// The compiler and the build read these; a program does only if it compiles code as it runs.
bool is_only_for_building(const Path& file) {
  return is_source(file) || is_header(file) ||
         (is_build_file(file) && file.extension() != ".sh" && file.extension() != ".config") ||
         file.extension() == ".md";
}

bool may_read_sources(const Build& build, const Path& program) {
  const auto is_compiler = [](const Library& library) { return library.name.starts_with("libnvrtc"); };
  return !ElfFile::open(program) || std::ranges::any_of(build.libraries, is_compiler);
}

}  // namespace

Strings ProjectBuild::programs() const {
  Strings names;
  for (const Path& program : is_own_work_ ? products_.benchmark_programs(folder_) : std::vector<Path>{})
    names.push_back(program.lexically_relative(folder_).string());
  return names;
}

void ProjectBuild::keep() {
  if (!build_.error.empty() || !choose_program()) {
    fs::remove_all(copy_.top);
    return;
  }
  const std::vector<Path> binaries = products_.binaries();
  const Build kept = keep_copy();
  std::tie(build_.folder, build_.copies, build_.shares_data) =
      std::tie(kept.folder, kept.copies, kept.shares_data);
  package(build_, binaries);
}

std::vector<Build> ProjectBuild::keep_several(const Strings& names) {
  const Strings made = programs();
  std::vector<Path> libraries = products_.binaries();
  std::erase_if(libraries, [](const Path& file) { return !is_library(file); });
  if (made.empty()) fs::remove_all(copy_.top);
  const Build kept = made.empty() ? Build{} : keep_copy();
  std::vector<Build> builds(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    Build& build = builds[i];
    if (has(made, names[i])) {
      std::vector<Path> binaries = libraries;
      binaries.push_back(real_path(folder_ / names[i]));
      build = kept;
      build.program = names[i];
      build.compiles = sources_in(binaries);
      package(build, binaries);
    } else {
      build.error = build_.error;
    }
    build.commit = build_.commit;
  }
  return builds;
}

// False where there is nothing to run.
bool ProjectBuild::choose_program() {
  if (benchmark_.run.empty()) {
    const Strings made = programs();
    build_.program = made.empty() ? "" : made[0];
    return !made.empty();
  }
  // It may be named by its path in the working tree.
  const Benchmark& planned = job_.run.plan.benchmarks[benchmark_index_];
  const Path project = real_path(fs::absolute(planned.project_folder(), source_folder(planned)));
  std::string name = benchmark_.run[0];
  if (name.starts_with('/') && is_within(real_path(name), project))
    name = "./" + real_path(name).lexically_relative(project).string();
  const Products::Choice choice = products_.choose_program(name, {folder_, copy_.project});
  if (!choice.program.empty()) build_.program = choice.program.lexically_relative(folder_).string();
  if (choice.problem.empty()) return true;
  build_.error = shortened(choice.problem, 400);
  build_.compiles.push_back({.source = std::string(kBuildItem), .error = build_.error});
  return false;
}

// The copy's folders that hold shared libraries, and those that a link was given.
Strings ProjectBuild::library_folders() const {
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

// The device link makes new code of separable code, so that is known by its kernels' names.
std::vector<Compile> ProjectBuild::sources_in(const std::vector<Path>& binaries) const {
  std::string bytes;
  for (const Path& file : binaries) bytes += read_file(file);
  const auto holds = [&](const std::string& text) {
    return memmem(bytes.data(), bytes.size(), text.data(), text.size()) != nullptr;
  };
  const auto holds_code = [&](const std::string& file) { return holds(read_file(file)); };
  const auto holds_kernel = [&](const CompiledKernel& each) {
    return each.kernel.separable && holds(each.kernel.name);
  };
  std::vector<Compile> sources;
  for (size_t i = 0; i < calls_.size(); ++i) {
    const Compile& compile = build_.compiles[i];
    if (compile.code.kernels.empty()) continue;
    if (std::ranges::any_of(calls_[i].gpu_code_files, holds_code) ||
        std::ranges::any_of(compile.code.kernels, holds_kernel))
      sources.push_back({.source = compile.source});
  }
  return sources;
}

std::string ProjectBuild::in_run(const Path& file) const {
  return (Path(build_folder_name(benchmark_index_, variant_)) / file.lexically_relative(copy_.top)).string();
}

// Returns a build that has only what its programs share.
Build ProjectBuild::keep_copy() {
  Build build;
  build.folder = in_run(folder_);
  for (const auto& [original, copy] : copies()) build.copies[with_tilde(original)] = in_run(copy);
  for (const auto& [original, copy] : copy_.left_behind) build.copies[with_tilde(original)] = in_run(copy);
  for (const Path& file : products_.made()) made_.insert(file.lexically_relative(copy_.top));
  Pruning pruning{tree_, benchmark_, copy_.top, made_, {}};
  for (const Compile& compile : build_.compiles) append(pruning.flags, compile.used_flags);
  if (kept_ != copy_.top) {
    fs::create_directories(kept_);
    fs::copy(copy_.top, kept_, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
  build.shares_data = prune_copy(pruning, kept_, job_.data);
  return build;
}

// `binaries` are the programs and libraries of the copy that it may run.
void ProjectBuild::package(Build& build, const std::vector<Path>& binaries) const {
  Packaging packaging = job_.packaging(benchmark_index_, variant_);
  packaging.library_folders = library_folders();
  Hasher work;
  for (const Path& file : binaries) {
    build.companions[in_run(file)] = hash_of_file(file);
    work.add("made", hash_of_code(file));
    if (!is_library(file)) packaging.helpers.push_back(job_.run.folder / in_run(file));
  }
  package_program(packaging, build);
  const bool reads_sources = may_read_sources(build, job_.run.folder / build.folder / build.program);
  for (const Path& file : files_and_links_below(kept_)) {
    const bool is_made = made_.contains(file.lexically_relative(kept_));
    const bool is_loaded = has(Strings{".ptx", ".cubin", ".fatbin"}, file.extension().string());
    if (is_made ? is_loaded : reads_sources || !is_only_for_building(file))
      work.add("data", hash_of_data(file));
  }
  build.work_hash = work.add("packaged", build.work_hash).digest();
}

}  // namespace cubench
