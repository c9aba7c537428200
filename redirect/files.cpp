// Stands in for the C library's functions that take a path, and gives each the path that paths.hpp decides.
#include <sys/types.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "next.hpp"
#include "paths.hpp"

namespace cubench::redirect {
namespace {

Use use_of_open(int flags) {
  const bool is_exclusive = (flags & O_CREAT) != 0 && (flags & O_EXCL) != 0;
  if (is_exclusive) return Use::replace;
  if ((flags & O_TRUNC) != 0) return Use::truncate;
  if ((flags & O_ACCMODE) != O_RDONLY || (flags & O_CREAT) != 0) return Use::change;
  return (flags & O_NOFOLLOW) != 0 ? Use::read_link : Use::read;
}

Use use_of_fopen(const char* mode) {
  return mode[0] == 'w'                                        ? Use::truncate
         : mode[0] == 'a' || std::strchr(mode, '+') != nullptr ? Use::change
                                                               : Use::read;
}

Use reading(int flags) {
  return (flags & AT_SYMLINK_NOFOLLOW) != 0 ? Use::read_link : Use::read;
}

Use changing(int flags) {
  return (flags & AT_SYMLINK_NOFOLLOW) != 0 ? Use::change_link : Use::change;
}

// The C library writes the name that it chose into the end of the pattern.
template <class Make>
auto make_temporary(char* pattern, Make make) {
  Text moved(Redirected(pattern, Use::replace).get());
  const auto result = make(const_cast<char*>(moved.c_str()));
  const std::string_view name = name_of(moved.view());
  std::memcpy(pattern + std::strlen(pattern) - name.size(), name.data(), name.size());
  return result;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier)
#define CUBENCH_FORWARD(Result, name, parameters, arguments) \
  Result hook_##name parameters CUBENCH_EXPORT(name);        \
  Result hook_##name parameters {                            \
    return CUBENCH_NEXT(name, hook_##name) arguments;        \
  }
// With the twin that programs with 64-bit file offsets call.
#define CUBENCH_FORWARD_BOTH(Result, name, parameters, arguments) \
  CUBENCH_FORWARD(Result, name, parameters, arguments)            \
  CUBENCH_FORWARD(Result, name##64, parameters, arguments)
#define CUBENCH_PATH(use) Redirected(path, use).get()
#define CUBENCH_PATH_AT(use) folder, Redirected(path, use, folder).get()
#define CUBENCH_TEMPORARY(name, parameters, ...)                                                      \
  int hook_##name parameters CUBENCH_EXPORT(name);                                                    \
  int hook_##name parameters {                                                                        \
    return make_temporary(pattern,                                                                    \
                          [&](char* moved) { return CUBENCH_NEXT(name, hook_##name)(__VA_ARGS__); }); \
  }

// clang-format off
// Opening. On x86-64 a mode that a caller left out is only a register that nothing reads.
CUBENCH_FORWARD_BOTH(int, open, (const char* path, int flags, mode_t mode), (CUBENCH_PATH(use_of_open(flags)), flags, mode))
CUBENCH_FORWARD_BOTH(int, openat, (int folder, const char* path, int flags, mode_t mode), (CUBENCH_PATH_AT(use_of_open(flags)), flags, mode))
CUBENCH_FORWARD(int, __open_2, (const char* path, int flags), (CUBENCH_PATH(use_of_open(flags)), flags))
CUBENCH_FORWARD(int, __open64_2, (const char* path, int flags), (CUBENCH_PATH(use_of_open(flags)), flags))
CUBENCH_FORWARD(int, __openat_2, (int folder, const char* path, int flags), (CUBENCH_PATH_AT(use_of_open(flags)), flags))
CUBENCH_FORWARD(int, __openat64_2, (int folder, const char* path, int flags), (CUBENCH_PATH_AT(use_of_open(flags)), flags))
CUBENCH_FORWARD_BOTH(int, creat, (const char* path, mode_t mode), (CUBENCH_PATH(Use::truncate), mode))
CUBENCH_FORWARD_BOTH(FILE*, fopen, (const char* path, const char* mode), (CUBENCH_PATH(use_of_fopen(mode)), mode))
CUBENCH_FORWARD_BOTH(FILE*, freopen, (const char* path, const char* mode, FILE* file), (CUBENCH_PATH(use_of_fopen(mode)), mode, file))
CUBENCH_FORWARD(void*, opendir, (const char* path), (CUBENCH_PATH(Use::read)))
CUBENCH_FORWARD_BOTH(int, scandir, (const char* path, void* names, void* filter, void* order), (CUBENCH_PATH(Use::read), names, filter, order))
CUBENCH_FORWARD(int, chdir, (const char* path), (CUBENCH_PATH(Use::read)))
CUBENCH_FORWARD(int, posix_spawn_file_actions_addopen, (void* actions, int number, const char* path, int flags, mode_t mode),
                (actions, number, CUBENCH_PATH(use_of_open(flags)), flags, mode))
CUBENCH_FORWARD(int, posix_spawn_file_actions_addchdir_np, (void* actions, const char* path), (actions, CUBENCH_PATH(Use::read)))

// Asking. Programs that were built before glibc 2.33 call the names with an x.
CUBENCH_FORWARD_BOTH(int, stat, (const char* path, void* status), (CUBENCH_PATH(Use::read), status))
CUBENCH_FORWARD_BOTH(int, lstat, (const char* path, void* status), (CUBENCH_PATH(Use::read_link), status))
CUBENCH_FORWARD_BOTH(int, fstatat, (int folder, const char* path, void* status, int flags), (CUBENCH_PATH_AT(reading(flags)), status, flags))
CUBENCH_FORWARD_BOTH(int, __xstat, (int version, const char* path, void* status), (version, CUBENCH_PATH(Use::read), status))
CUBENCH_FORWARD_BOTH(int, __lxstat, (int version, const char* path, void* status), (version, CUBENCH_PATH(Use::read_link), status))
CUBENCH_FORWARD_BOTH(int, __fxstatat, (int version, int folder, const char* path, void* status, int flags),
                     (version, CUBENCH_PATH_AT(reading(flags)), status, flags))
CUBENCH_FORWARD(int, statx, (int folder, const char* path, int flags, unsigned mask, void* status), (CUBENCH_PATH_AT(reading(flags)), flags, mask, status))
CUBENCH_FORWARD(int, access, (const char* path, int mode), (CUBENCH_PATH(Use::read), mode))
CUBENCH_FORWARD(int, eaccess, (const char* path, int mode), (CUBENCH_PATH(Use::read), mode))
CUBENCH_FORWARD(int, euidaccess, (const char* path, int mode), (CUBENCH_PATH(Use::read), mode))
CUBENCH_FORWARD(int, faccessat, (int folder, const char* path, int mode, int flags), (CUBENCH_PATH_AT(reading(flags)), mode, flags))
CUBENCH_FORWARD(ssize_t, readlink, (const char* path, char* target, size_t size), (CUBENCH_PATH(Use::read_link), target, size))
CUBENCH_FORWARD(ssize_t, readlinkat, (int folder, const char* path, char* target, size_t size), (CUBENCH_PATH_AT(Use::read_link), target, size))
CUBENCH_FORWARD(char*, __realpath_chk, (const char* path, char* real, size_t size), (CUBENCH_PATH(Use::read), real, size))
CUBENCH_FORWARD(char*, canonicalize_file_name, (const char* path), (CUBENCH_PATH(Use::read)))
CUBENCH_FORWARD(ssize_t, getxattr, (const char* path, const char* name, void* value, size_t size), (CUBENCH_PATH(Use::read), name, value, size))
CUBENCH_FORWARD(ssize_t, lgetxattr, (const char* path, const char* name, void* value, size_t size), (CUBENCH_PATH(Use::read_link), name, value, size))

// Making, moving and removing
CUBENCH_FORWARD(int, mkdir, (const char* path, mode_t mode), (CUBENCH_PATH(Use::replace), mode))
CUBENCH_FORWARD(int, mkdirat, (int folder, const char* path, mode_t mode), (CUBENCH_PATH_AT(Use::replace), mode))
CUBENCH_FORWARD(int, mkfifo, (const char* path, mode_t mode), (CUBENCH_PATH(Use::replace), mode))
CUBENCH_FORWARD(int, mkfifoat, (int folder, const char* path, mode_t mode), (CUBENCH_PATH_AT(Use::replace), mode))
CUBENCH_FORWARD(int, mknod, (const char* path, mode_t mode, dev_t device), (CUBENCH_PATH(Use::replace), mode, device))
CUBENCH_FORWARD(int, mknodat, (int folder, const char* path, mode_t mode, dev_t device), (CUBENCH_PATH_AT(Use::replace), mode, device))
CUBENCH_FORWARD(int, symlink, (const char* target, const char* path), (target, CUBENCH_PATH(Use::replace)))
CUBENCH_FORWARD(int, symlinkat, (const char* target, int folder, const char* path), (target, CUBENCH_PATH_AT(Use::replace)))
CUBENCH_FORWARD(int, link, (const char* old, const char* path), (Redirected(old, Use::change_link).get(), CUBENCH_PATH(Use::replace)))
CUBENCH_FORWARD(int, linkat, (int at, const char* old, int folder, const char* path, int flags),
                (at, Redirected(old, (flags & AT_SYMLINK_FOLLOW) != 0 ? Use::change : Use::change_link, at).get(), CUBENCH_PATH_AT(Use::replace), flags))
CUBENCH_FORWARD(int, rename, (const char* old, const char* path), (Redirected(old, Use::change_link).get(), CUBENCH_PATH(Use::replace)))
CUBENCH_FORWARD(int, renameat, (int at, const char* old, int folder, const char* path),
                (at, Redirected(old, Use::change_link, at).get(), CUBENCH_PATH_AT(Use::replace)))
CUBENCH_FORWARD(int, renameat2, (int at, const char* old, int folder, const char* path, unsigned flags),
                (at, Redirected(old, Use::change_link, at).get(), CUBENCH_PATH_AT(Use::replace), flags))
CUBENCH_FORWARD(int, unlink, (const char* path), (CUBENCH_PATH(Use::replace)))
CUBENCH_FORWARD(int, unlinkat, (int folder, const char* path, int flags), (CUBENCH_PATH_AT(Use::replace), flags))
CUBENCH_FORWARD(int, rmdir, (const char* path), (CUBENCH_PATH(Use::replace)))
CUBENCH_FORWARD(int, remove, (const char* path), (CUBENCH_PATH(Use::replace)))
CUBENCH_TEMPORARY(mkstemp, (char* pattern), moved)
CUBENCH_TEMPORARY(mkstemp64, (char* pattern), moved)
CUBENCH_TEMPORARY(mkostemp, (char* pattern, int flags), moved, flags)
CUBENCH_TEMPORARY(mkostemp64, (char* pattern, int flags), moved, flags)
CUBENCH_TEMPORARY(mkstemps, (char* pattern, int suffix), moved, suffix)
CUBENCH_TEMPORARY(mkstemps64, (char* pattern, int suffix), moved, suffix)
CUBENCH_TEMPORARY(mkostemps, (char* pattern, int suffix, int flags), moved, suffix, flags)
CUBENCH_TEMPORARY(mkostemps64, (char* pattern, int suffix, int flags), moved, suffix, flags)

// Changing
CUBENCH_FORWARD_BOTH(int, truncate, (const char* path, off_t size), (CUBENCH_PATH(Use::change), size))
CUBENCH_FORWARD(int, chmod, (const char* path, mode_t mode), (CUBENCH_PATH(Use::change), mode))
CUBENCH_FORWARD(int, lchmod, (const char* path, mode_t mode), (CUBENCH_PATH(Use::change_link), mode))
CUBENCH_FORWARD(int, fchmodat, (int folder, const char* path, mode_t mode, int flags), (CUBENCH_PATH_AT(changing(flags)), mode, flags))
CUBENCH_FORWARD(int, chown, (const char* path, uid_t user, gid_t group), (CUBENCH_PATH(Use::change), user, group))
CUBENCH_FORWARD(int, lchown, (const char* path, uid_t user, gid_t group), (CUBENCH_PATH(Use::change_link), user, group))
CUBENCH_FORWARD(int, fchownat, (int folder, const char* path, uid_t user, gid_t group, int flags), (CUBENCH_PATH_AT(changing(flags)), user, group, flags))
CUBENCH_FORWARD(int, utime, (const char* path, const void* times), (CUBENCH_PATH(Use::change), times))
CUBENCH_FORWARD(int, utimes, (const char* path, const void* times), (CUBENCH_PATH(Use::change), times))
CUBENCH_FORWARD(int, lutimes, (const char* path, const void* times), (CUBENCH_PATH(Use::change_link), times))
CUBENCH_FORWARD(int, futimesat, (int folder, const char* path, const void* times), (CUBENCH_PATH_AT(Use::change), times))
CUBENCH_FORWARD(int, utimensat, (int folder, const char* path, const void* times, int flags), (CUBENCH_PATH_AT(changing(flags)), times, flags))
CUBENCH_FORWARD(int, setxattr, (const char* path, const char* name, const void* value, size_t size, int flags), (CUBENCH_PATH(Use::change), name, value, size, flags))
CUBENCH_FORWARD(int, lsetxattr, (const char* path, const char* name, const void* value, size_t size, int flags), (CUBENCH_PATH(Use::change_link), name, value, size, flags))
CUBENCH_FORWARD(int, removexattr, (const char* path, const char* name), (CUBENCH_PATH(Use::change), name))
CUBENCH_FORWARD(int, lremovexattr, (const char* path, const char* name), (CUBENCH_PATH(Use::change_link), name))
// clang-format on
// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier)

char* hook_mkdtemp(char* pattern) CUBENCH_EXPORT(mkdtemp);
char* hook_mkdtemp(char* pattern) {
  return make_temporary(pattern,
                        [](char* moved) { return CUBENCH_NEXT(mkdtemp, hook_mkdtemp)(moved) != nullptr; })
             ? pattern
             : nullptr;
}

// dlsym may find the oldest version of realpath, which needs a buffer.
char* hook_realpath(const char* path, char* real) CUBENCH_EXPORT(realpath);
char* hook_realpath(const char* path, char* real) {
  if (real == nullptr) return hook_canonicalize_file_name(path);
  return CUBENCH_NEXT(realpath, hook_realpath)(Redirected(path, Use::read).get(), real);
}

// As Python's ctypes does. The loader looks at who called, so this must end in a jump, with nothing on its
// stack.
void* hook_dlopen(const char* path, int flags) CUBENCH_EXPORT(dlopen);
void* hook_dlopen(const char* path, int flags) {
  const auto moved = [](const char* library) __attribute__((noinline)) {
    static thread_local Text kept;
    return kept.assign(Redirected(library, Use::read).get()).c_str();
  };
  const bool is_path = path != nullptr && std::strchr(path, '/') != nullptr && path[0] != '$';
  return CUBENCH_NEXT(dlopen, hook_dlopen)(is_path ? moved(path) : path, flags);
}

}  // namespace cubench::redirect
