// Preloaded beside the injected tracer, so that a program which leaves by _exit still writes its totals. It
// is a library of its own because it goes into every process, those that never use CUDA too.
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

// The tracer sets it. A forked child may not take the loader's lock, so it could not look the tracer up.
extern "C" {
void (*cubench_before_exit)() = nullptr;
}

namespace {

[[noreturn]] void finish_and_exit(int status) {
  if (cubench_before_exit != nullptr) cubench_before_exit();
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
