#include "package/package.hpp"

#include "base/diagnosis.hpp"
#include "base/format.hpp"
#include "base/hash.hpp"
#include "base/pattern.hpp"
#include "base/process.hpp"
#include "config/targets.hpp"
#include "inspect/elf.hpp"
#include "toolchain/libraries.hpp"

namespace cubench {
namespace {

// cuBLAS and NCCL are hundreds of megabytes.
constexpr size_t kLargestCarried = 32 * kMebibyte;

// The C library, the driver and MPI belong to the host that runs the program.
bool belongs_to_host(const std::string& name) {
  static const Pattern names(
      R"(\A(ld-linux|lib(c|m|dl|rt|pthread|util|resolv|mvec|cuda|nvidia-\S+|mpi\w*|open-\w+|pmix?)\.so))");
  return names.found_in(name);
}

void carry_libraries(const Packaging& packaging, const Path& program, const LibraryPath& search,
                     Build& build) {
  std::map<std::string, Path> found = resolve_libraries(program, search.value());
  Strings pending = ElfFile::open(program)->needed();
  Strings seen;
  for (const Library& library : build.libraries) seen.push_back(library.name);
  while (!pending.empty()) {
    const std::string name = pending.back();
    pending.pop_back();
    if (has(seen, name) || belongs_to_host(name) || contains(name, "/")) continue;
    seen.push_back(name);
    Library& library = build.libraries.emplace_back(Library{name, "", ""});
    // The toolkit's own, even where an RPATH leads elsewhere: measuring then finds the difference.
    for (const std::string& folder : packaging.toolchain.toolkit.library_folders) {
      if (is_file(Path(folder) / name) && !is_system_folder(folder))
        found[name] = real_path(Path(folder) / name);
    }
    const auto file = found.find(name);
    if (file == found.end() || file->second.empty() || fs::file_size(file->second) > kLargestCarried)
      continue;
    library.hash = hash_of_file(file->second);
    library.file = formatted("lib/{}/{}", library.hash.substr(0, 12), file->second.filename().string());
    if (const Path copy = packaging.run_folder / library.file; !is_file(copy)) copy_whole(file->second, copy);
    if (const std::optional<ElfFile> elf = ElfFile::open(file->second)) append(pending, elf->needed());
  }
}

ProgramKind kind_of(const ElfFile& elf, bool own_main) {
  ElfFile::Symbols symbols = elf.symbols();
  own_main =
      own_main || (has(symbols.defined, "main") && !has(symbols.weak, "main"));  // the harness's is weak
  const std::string_view texts = elf.sections()[".rodata"];
  if (contains(texts, "--cubench_trial")) return own_main ? ProgramKind::plain : ProgramKind::harness;
  if (contains(texts, "nvbandwidth Version: ") ||
      (contains(texts, "Out of bounds values") && contains(texts, "Avg bus bandwidth")))
    return ProgramKind::transfer_tool;
  append(symbols.defined, symbols.undefined);
  const std::string names = join(symbols.defined, " ");
  if (contains(names, "_ZN7nvbench")) return ProgramKind::nvbench;
  if (contains(names, "_ZN9benchmark8internal25RegisterBenchmarkInternal"))
    return ProgramKind::google_benchmark;
  return ProgramKind::plain;
}

void list_cases(const Path& program, const Path& folder, const LibraryPath& search, Build& build) {
  Command command{{program.string(), "--cubench_list"}};
  command.folder = folder;
  command.environment["LD_LIBRARY_PATH"] = search.value();
  command.timeout = std::chrono::seconds(60);
  const Finished listed = run_process(command);
  for (const std::string& line : split(listed.output, '\n')) {
    const Strings fields = split_fields(valid_utf8(line), '\t');
    (fields.size() > 1 ? build.full_cases : build.cases).push_back(fields[0]);
  }
  if (listed.ok() && !listed.output.empty()) return;
  Compile& listing = build.compiles.emplace_back();
  listing.source = "(cases)";
  listing.error = build.error = listed.ok() ? "the program has no cases: add them in CUBENCH_CASES()"
                                            : "listing its cases: " + first_error(listed);
  build.kind = ProgramKind::none;
}

}  // namespace

void package_program(const Packaging& packaging, Build& build) {
  const Benchmark& benchmark = packaging.benchmark;
  const Toolchain& toolchain = packaging.toolchain;
  const Path folder = packaging.run_folder / build.folder;
  Hasher work;
  for (const std::string& input : benchmark.inputs) {
    build.shares_data =
        packaging.data.copy_input(input_path(benchmark, input), folder / input) || build.shares_data;
    for (const Path& file : files_and_links_below(folder / input)) work.add("input", hash_of_data(file));
  }
  const Path own_folder = packaging.run_folder / "bin" / split(build.folder, '/').at(1);
  for (const Path& file : files_below(own_folder)) {
    if (is_program(file)) build.executables.push_back(file.lexically_relative(packaging.run_folder).string());
  }
  build.work_hash = work.add("program", hash_of_code(folder / build.program)).digest();

  Strings folders = toolchain.toolkit.library_folders;
  append(folders, packaging.library_folders);
  folders.push_back(toolchain.host.runtime_folder);
  // The linker's own folders come last anyway, and must not get ahead of the driver's.
  std::erase_if(folders,
                [](const std::string& name) { return is_system_folder(name) || !is_library_folder(name); });
  for (const std::string& name : folders) {
    if (!is_within(name, packaging.work) && !is_within(name, real_path(packaging.run_folder))) {
      append_new(build.library_folders, with_tilde(name));
    }
  }
  build.kind = ProgramKind::plain;
  const LibraryPath search(folders);
  for (const Path& helper : packaging.helpers) carry_libraries(packaging, helper, search, build);
  if (build.program.empty()) return;
  const Path program = real_path(folder / build.program);
  build.program_hash = hash_of_file(program);
  const std::optional<ElfFile> elf = ElfFile::open(program);
  if (!elf) return;  // a script
  carry_libraries(packaging, program, search, build);
  if (benchmark.time.empty()) build.kind = kind_of(*elf, packaging.has_own_main);
  if (build.kind == ProgramKind::harness) list_cases(program, folder, search, build);
}

bool uses_one_stream(const std::vector<Path>& objects) {
  static const Pattern more(R"(StreamCreate|cudaGraph|_pt[sd][sz]$|find_symbol|^(cu(?!da)|nccl|nv))");
  return std::all_of(objects.begin(), objects.end(), [](const Path& path) {
    const std::optional<ElfFile> object = ElfFile::open(path);
    return object && !more.found_in(join(object->symbols().undefined, "\n"));
  });
}

}  // namespace cubench
