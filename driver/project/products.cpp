#include "project/products.hpp"

#include <set>

#include "base/format.hpp"
#include "base/hash.hpp"
#include "inspect/elf.hpp"
#include "package/data.hpp"
#include "project/tree.hpp"

namespace cubench {
namespace {

// CMake's and Meson's own trial programs.
bool is_trial(const Path& file) {
  return contains(file.string(), "/CompilerId") || contains(file.string(), "/CMakeDetermineCompilerABI") ||
         contains(file.string(), "/meson-private/") ||
         (contains(file.string(), "/CMakeFiles/") && is_program(file));
}

}  // namespace

bool is_probe(const RecordedCall& call) {
  const std::string& source = call.compile.source;
  return !call.is_cuda && source.starts_with('/') && !contains(source, " + ") && !is_file(source);
}

Products::Products(const Path& copy) : copy_(copy) {
  for (const Path& file : files_below(copy)) copied_[file] = fs::last_write_time(file);
}

std::vector<Path> Products::made() const {
  std::vector<Path> files = files_below(copy_);
  std::erase_if(files, [&](const Path& file) {
    const auto before = copied_.find(file);
    return before != copied_.end() && before->second == fs::last_write_time(file);
  });
  return files;
}

std::string Products::bypass(const ShimToolkit& shim, const std::vector<RecordedCall>& calls) const {
  const bool compiled = std::any_of(calls.begin(), calls.end(), [&](const RecordedCall& call) {
    return call.compile.error.empty() && !is_probe(call) &&
           (call.is_cuda || (shim.host_is_compared && call.compile.source != kLinkItem));
  });
  if (!compiled) {
    return formatted(
        "the build never called the variant's compiler, so there is nothing to compare; it must call {}",
        shim.host_is_compared ? "a C or C++ compiler, or nvcc" : "nvcc (for host code, set gpu = false)");
  }
  const Strings pieces = recorded_gpu_code(shim.folder);
  const std::set<std::string> own(pieces.begin(), pieces.end());
  std::set<Path> outputs;
  for (const RecordedCall& call : calls) outputs.insert(call.output);
  for (const Path& file : made()) {
    if (is_trial(file)) continue;
    // A linker that the shim toolkit did not see may have joined several pieces.
    const std::string code = gpu_code_in(file);
    const auto is_part = [&](const std::string& piece) { return contains(code, piece); };
    if (!code.empty() && !own.contains(code) && std::none_of(own.begin(), own.end(), is_part))
      return file.string() + " holds GPU code that the variant's compiler did not make";
    const bool is_compiled = file.extension() == ".o" || is_program(file);
    if (!shim.host_is_compared || !is_compiled || outputs.contains(file)) continue;
    // Compilers sign their objects; assemblers do not. One that was only moved has a call's size.
    const std::optional<ElfFile> object = ElfFile::open(file);
    const auto is_its_call = [&](const RecordedCall& call) {
      return call.compile.size == static_cast<double>(fs::file_size(file)) &&
             (!is_file(call.output) || hash_of_file(call.output) == hash_of_file(file));
    };
    if (object && object->sections().contains(".comment") &&
        std::none_of(calls.begin(), calls.end(), is_its_call))
      return file.string() + " was not made by the variant's compiler; the build must call a gcc or a clang";
  }
  return "";
}

std::vector<Path> Products::programs() const {
  std::vector<Path> programs = made();
  std::erase_if(programs, [](const Path& file) {
    const std::optional<ElfFile> elf = is_program(file) ? ElfFile::open(file) : std::nullopt;
    return !elf || is_trial(file) || contains(file.filename().string(), ".so") ||
           !(elf->is_dynamic_program() || has(elf->symbols().defined, "main"));
  });
  return programs;
}

std::vector<Path> Products::binaries() const {
  std::vector<Path> binaries = programs();
  for (const Path& file : made()) {
    if (contains(file.filename().string(), ".so") && ElfFile::open(file)) binaries.push_back(file);
  }
  return binaries;
}

std::vector<Path> Products::distinct_programs(const Path& folder) const {
  std::vector<Path> distinct = programs();
  std::ranges::sort(distinct, {}, [&](const Path& file) {
    return std::pair(file.lexically_relative(folder).size(), file);
  });
  std::set<std::string> hashes;
  std::erase_if(distinct, [&](const Path& file) { return !hashes.insert(hash_of_file(file)).second; });
  return distinct;
}

std::vector<Path> Products::benchmark_programs(const Path& folder) const {
  const std::vector<Path> all = distinct_programs(folder);
  Strings libraries;
  for (const Path& file : made()) {
    if (is_library(file) && holds_gpu_code(file)) libraries.push_back(file.filename().string());
  }
  std::vector<Path> chosen;
  std::ranges::copy_if(all, std::back_inserter(chosen), [&](const Path& program) {
    const auto is_of_gpu = [&](const std::string& needed) {
      const auto is_it = [&](const std::string& library) { return library.starts_with(needed); };
      return needed.starts_with("libcu") || std::ranges::any_of(libraries, is_it);
    };
    const std::optional<ElfFile> elf = ElfFile::open(program);
    // The static runtime loads the driver by this name.
    return holds_gpu_code(program) || std::ranges::any_of(elf->needed(), is_of_gpu) ||
           contains(elf->sections()[".rodata"], "libcuda.so");
  });
  return chosen.empty() ? all : chosen;
}

Products::Choice Products::choose_program(const std::string& name, const std::vector<Path>& folders) const {
  const std::vector<Path> distinct = distinct_programs(folders[0]);
  Strings names;
  for (const Path& program : distinct)
    names.push_back("./" + program.lexically_relative(folders[0]).string());
  for (const Path& folder : folders) {
    const Path file = real_path(fs::absolute(name, folder));
    if (!is_within(file, copy_) || !is_program(file)) continue;
    if (!ElfFile::open(file) || has(made(), file)) return {file, ""};
    return {"",
            formatted("the build did not make {} again, so every variant would run the same program", name)};
  }
  const bool is_bare = !contains(name, "/");
  for (const Path& program : distinct) {
    const auto is_named = [&](const Path& other) { return other.filename() == name; };
    if (is_bare && is_named(program) && std::count_if(distinct.begin(), distinct.end(), is_named) == 1)
      return {program, ""};
  }
  const std::optional<Path> outside = is_bare || Path(name).is_absolute() ? find_program(name) : std::nullopt;
  if (outside && gpu_code_in(*outside).empty()) return {};
  if (outside)
    return {"", formatted("{} is not of this build, so every variant would run the same program", name)};
  return {"", formatted("the build made no {}; it made: {}", name,
                        names.empty() ? "no program" : join(names, ", "))};
}

}  // namespace cubench
