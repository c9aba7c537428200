// Stands in for the C library's functions that start a program. A compiler becomes cubench, by whatever path
// it is called, and every new process gets this library too.
#include <alloca.h>
#include <elf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <cstring>
#include <utility>

#include "next.hpp"
#include "paths.hpp"

namespace cubench::redirect {

using Words = char* const*;
int hook_execve(const char* path, Words arguments, Words environment) CUBENCH_EXPORT(execve);
int hook_execvpe(const char* name, Words arguments, Words environment) CUBENCH_EXPORT(execvpe);
int hook_posix_spawn(pid_t* child, const char* path, const void* actions, const void* attributes,
                     Words arguments, Words environment) CUBENCH_EXPORT(posix_spawn);

namespace {

// Looked up at the start, because a child of vfork may not take the loader's lock.
const auto kExecve = CUBENCH_NEXT(execve, hook_execve);
const auto kExecvpe = CUBENCH_NEXT(execvpe, hook_execvpe);
const auto kSpawn = CUBENCH_NEXT(posix_spawn, hook_posix_spawn);

enum class Binary { none, dynamic, fixed };  // a fixed one is linked statically, and loads no library

// Of a script, its interpreter's.
Binary binary_at(const char* path, bool& is_script) {
  std::array<char, 1024> start{};
  const int file = static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  const ssize_t size = read(file, start.data(), start.size() - 1);
  close(file);
  if (size > 2 && starts_with(start.data(), "#!") && !std::exchange(is_script, true)) {
    std::string_view line = start.data() + 2;
    line.remove_prefix(std::min(line.find('/'), line.size()));
    return binary_at(Text(line.substr(0, line.find_first_of(" \t\n"))).c_str(), is_script);
  }
  Elf64_Ehdr header;
  std::memcpy(&header, start.data(), sizeof header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return Binary::none;
  Elf64_Phdr segment;
  for (size_t i = 0; i < header.e_phnum && header.e_phoff + ((i + 1) * sizeof segment) < start.size(); ++i) {
    std::memcpy(&segment, start.data() + header.e_phoff + (i * sizeof segment), sizeof segment);
    if (segment.p_type == PT_INTERP) return Binary::dynamic;
  }
  return Binary::fixed;
}

// Where in the shim toolkit cubench stands for a compiler of this name, such as x86_64-linux-gnu-g++-12; ""
// for another program. driver/project/compiler_shim.cpp carries the calls out.
std::string_view shim_for(std::string_view name) {
  const size_t dash = name.rfind('-');
  if (dash != std::string_view::npos &&
      name.find_first_not_of(".0123456789", dash + 1) == std::string_view::npos)
    name = name.substr(0, dash);
  if (starts_with(name, "x86_64-") && name.find("-linux") != std::string_view::npos)
    name.remove_prefix(name.rfind('-') + 1);
  if (name == "nvcc") return "/bin/nvcc";
  if (name == "gcc" || name == "cc") return "/bin/gcc";
  if (name == "g++" || name == "c++") return "/bin/g++";
  if (name == "clang") return "/shims/clang";
  return name == "clang++" ? "/shims/clang++" : "";
}

// What to run in place of `program`; "" for nothing else. A script runs as it is, and its own calls come
// here.
std::string_view stand_in_for(const char* program) {
  if (shim_toolkit().empty() || starts_with(program, shim_toolkit())) return "";
  bool is_script = false;
  const Binary binary = binary_at(program, is_script);
  const Text real = resolved(program);
  std::string_view shim = shim_for(name_of(program));
  if (shim.empty()) shim = shim_for(name_of(real.view()));
  const bool is_projects_own = is_of_project(real.view()) && shim != "/bin/nvcc";
  if (!shim.empty() && binary != Binary::none && !is_script && !is_projects_own) return shim;
  // The loader and ldconfig are static, and builds only ask them things.
  const bool is_loaders =
      starts_with(name_of(real.view()), "ld-") || starts_with(name_of(real.view()), "ldconfig");
  return binary == Binary::fixed && !is_loaders ? "/shims/cubench-confine" : "";
}

size_t count(Words words) {
  size_t size = 0;
  while (words != nullptr && words[size] != nullptr) ++size;
  return size;
}

// The loader opens libraries without the C library's help. False if the variable stays as it is.
bool redirect_library_path(std::string_view variable, Text& changed) {
  const size_t equals = variable.find('=');
  changed.assign(variable.substr(0, equals + 1));
  for (size_t start = equals + 1, end = 0; start <= variable.size(); start = end + 1) {
    end = std::min(variable.find(':', start), variable.size());
    const Text folder(variable.substr(start, end - start));
    changed.append(starts_with(folder.view(), "/") ? Redirected(folder.c_str(), Use::read).get()
                                                   : folder.c_str());
    if (end < variable.size()) changed.append(":");
  }
  return changed.view() != variable && changed.view().size() < PATH_MAX - 1;
}

// Calls `start` with the program, its arguments and its environment as they should be.
template <class Start>
int launch(const char* path, Words arguments, Words environment, Start start) {
  if (rules_variable() == nullptr) return start(path, arguments, environment);
  const Redirected program(path, Use::read);
  const std::string_view stand_in = stand_in_for(program.get());
  Text shim(shim_toolkit());
  shim.append(stand_in);

  // What is under /shims is told first which program was meant.
  const size_t given = count(arguments);
  auto** words = static_cast<const char**>(alloca((given + 3) * sizeof(char*)));
  const char** word = words;
  *word++ = stand_in.empty() && given > 0 ? arguments[0] : shim.c_str();
  if (starts_with(stand_in, "/shims")) *word++ = program.get();
  for (size_t i = 1; i < given; ++i) *word++ = arguments[i];
  *word = nullptr;

  auto** variables = static_cast<const char**>(alloca((count(environment) + 4) * sizeof(char*)));
  const char** variable = variables;
  Text library_path;
  for (Words each = environment; each != nullptr && *each != nullptr; ++each) {
    const bool is_changed =
        starts_with(*each, "LD_LIBRARY_PATH=") && redirect_library_path(*each, library_path);
    if (!starts_with(*each, "LD_PRELOAD=")) *variable++ = is_changed ? library_path.c_str() : *each;
  }
  const char* preloaded = find_variable(environment, "LD_PRELOAD=");
  Text preload(preloaded != nullptr ? preloaded : "LD_PRELOAD=");
  if (preload.view().find(own_path()) == std::string_view::npos)
    preload.append(ends_with(preload.view(), "=") ? "" : ":").append(own_path());
  *variable++ = preload.c_str();
  if (find_variable(environment, "CUBENCH_REDIRECT=") == nullptr) *variable++ = rules_variable();
  if (find_variable(environment, "CUBENCH_TOOLKIT=") == nullptr && !shim_toolkit().empty())
    *variable++ = toolkit_variable();
  *variable = nullptr;

  return start(stand_in.empty() ? program.get() : shim.c_str(), const_cast<Words>(words),
               const_cast<Words>(variables));
}

// The first program of that name on PATH; the name itself if it is a path, or if there is none.
Text on_path(const char* name) {
  const char* variable = find_variable(environ, "PATH=");
  std::string_view folders = variable != nullptr ? std::strchr(variable, '=') + 1 : "/bin:/usr/bin";
  while (std::strchr(name, '/') == nullptr && !folders.empty()) {
    const std::string_view folder = folders.substr(0, folders.find(':'));
    folders.remove_prefix(std::min(folder.size() + 1, folders.size()));
    Text program(folder.empty() ? "." : folder);
    program.append("/").append(name);
    const bool is_folder = syscall(SYS_access, Text(program).append("/.").c_str(), F_OK) == 0;
    if (access(program.c_str(), X_OK) == 0 && !is_folder) return program;
  }
  return Text(name);
}

// For execl and its kin, whose arguments end in a null pointer. The environment may follow that.
template <class Start>
int with_listed_arguments(const char* first, va_list rest, bool has_environment, Start start) {
  va_list counting;
  va_copy(counting, rest);
  size_t size = 1;
  while (va_arg(counting, const char*) != nullptr) ++size;
  va_end(counting);
  auto** words = static_cast<const char**>(alloca((size + 1) * sizeof(char*)));
  words[0] = first;
  for (size_t i = 1; i <= size; ++i) words[i] = va_arg(rest, const char*);
  return start(const_cast<Words>(words), has_environment ? va_arg(rest, Words) : environ);
}

}  // namespace

int hook_execve(const char* path, Words arguments, Words environment) {
  return launch(path, arguments, environment, kExecve);
}

int hook_execvpe(const char* name, Words arguments, Words environment) {
  return launch(on_path(name).c_str(), arguments, environment, kExecvpe);
}

int hook_posix_spawn(pid_t* child, const char* path, const void* actions, const void* attributes,
                     Words arguments, Words environment) {
  return launch(path, arguments, environment, [&](const char* program, Words words, Words variables) {
    return kSpawn(child, program, actions, attributes, words, variables);
  });
}

int hook_posix_spawnp(pid_t* child, const char* name, const void* actions, const void* attributes,
                      Words arguments, Words environment) CUBENCH_EXPORT(posix_spawnp);
int hook_posix_spawnp(pid_t* child, const char* name, const void* actions, const void* attributes,
                      Words arguments, Words environment) {
  const Text program = on_path(name);
  if (program.view().find('/') == std::string_view::npos) return ENOENT;
  return hook_posix_spawn(child, program.c_str(), actions, attributes, arguments, environment);
}

int hook_execv(const char* path, Words arguments) CUBENCH_EXPORT(execv);
int hook_execv(const char* path, Words arguments) {
  return hook_execve(path, arguments, environ);
}

int hook_execvp(const char* name, Words arguments) CUBENCH_EXPORT(execvp);
int hook_execvp(const char* name, Words arguments) {
  return hook_execvpe(name, arguments, environ);
}

#define CUBENCH_EXEC_LIST(name, start, has_environment)                                                     \
  int hook_##name(const char* path, const char* first, ...) CUBENCH_EXPORT(name);                           \
  int hook_##name(const char* path, const char* first, ...) {                                               \
    va_list rest;                                                                                           \
    va_start(rest, first);                                                                                  \
    const int status =                                                                                      \
        with_listed_arguments(first, rest, has_environment,                                                 \
                              [&](Words words, Words variables) { return start(path, words, variables); }); \
    va_end(rest);                                                                                           \
    return status;                                                                                          \
  }

CUBENCH_EXEC_LIST(execl, hook_execve, false)
CUBENCH_EXEC_LIST(execle, hook_execve, true)
CUBENCH_EXEC_LIST(execlp, hook_execvpe, false)

}  // namespace cubench::redirect
