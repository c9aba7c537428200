#include "toolchain/libraries.hpp"

#include "base/pattern.hpp"
#include "base/process.hpp"
#include "inspect/elf.hpp"

namespace cubench {

bool is_library_folder(const std::string& folder) {
  const Strings parts = split(folder, '/');
  return !folder.empty() && (parts.empty() || parts.back() != "stubs");
}

bool is_system_folder(const std::string& folder) {
  static const Pattern system(R"(\A(/usr)?/lib(64|/\w+-linux-gnu)?/?\z)");
  return system.found_in(folder);
}

std::string inherited_library_path() {
  Strings folders = split(replace_all(variable("LD_LIBRARY_PATH"), ";", ":"), ':');
  std::erase_if(folders, [](const std::string& folder) { return !is_library_folder(folder); });
  return join(folders, ":");
}

LibraryPath::LibraryPath(const Strings& folders, const std::map<std::string, Path>& files) {
  const Path carried = links_.path() / "carried";
  fs::create_directory(carried);
  for (const auto& [name, file] : files)
    fs::create_symlink(fs::absolute(file), carried / Path(name).filename());
  Strings entries{carried.string()};
  for (const std::string& folder : folders) {
    if (!is_library_folder(folder) || !is_folder(folder)) continue;
    entries.push_back((links_.path() / std::to_string(entries.size())).string());
    fs::create_symlink(fs::absolute(folder), entries.back());
  }
  append(entries, split(inherited_library_path(), ':'));
  value_ = join(entries, ":");
}

Path LibraryPath::plain_name(const Path& file) const {
  Path link = links_.path() / file.filename();
  if (!fs::is_symlink(link)) fs::create_symlink(fs::absolute(file), link);
  return link;
}

std::map<std::string, Path> resolve_libraries(const Path& program, const std::string& library_path) {
  static const Pattern line(R"(^\t(\S+) => (?:not found|(.*) \(0x\w+\))$)");
  std::map<std::string, Path> libraries;
  const std::optional<ElfFile> elf = ElfFile::open(program);
  if (!elf || !elf->is_dynamic_program()) return libraries;  // a static one would run
  Command command{{fs::absolute(program).string()},
                  {{"LD_LIBRARY_PATH", library_path}, {"LD_TRACE_LOADED_OBJECTS", "1"}}};
  command.timeout = std::chrono::seconds(60);
  for (const Strings& match : line.find_all(run_process(command).output)) {
    libraries[match[1]] = match[2].empty() ? Path() : real_path(match[2]);
  }
  return libraries;
}

}  // namespace cubench
