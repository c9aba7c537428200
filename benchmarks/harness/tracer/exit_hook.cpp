// Preloaded beside the injected tracer, so that a program which leaves by _exit still writes its totals. It
// is a library of its own because it goes into every process, those that never use CUDA too.
#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

namespace {

const pid_t loaded_by = getpid();

[[noreturn]] void finish_and_exit(int status) {
  // A forked child that has not called exec may not take the loader's lock, and has nothing to write.
  const char* tracer = getpid() == loaded_by ? std::getenv("CUDA_INJECTION64_PATH") : nullptr;
  void* library = tracer != nullptr ? dlopen(tracer, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (library != nullptr) reinterpret_cast<void (*)()>(dlsym(library, "cubench_tracer_finish"))();
  for (;;) syscall(SYS_exit_group, status);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void _exit(int status) {
  finish_and_exit(status);
}

extern "C" void _Exit(int status) noexcept {
  finish_and_exit(status);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
