// Everything behind cubench/harness.cuh, as one translation unit: compile this file beside your own and link
// with -lbenchmark -ldl. cubench builds it once for each toolchain, without the variant's flags.
#include "runtime/case.cuh"
#include "runtime/standalone.cuh"
#include "runtime/trial.cuh"

// For a process that loads this program as a library.
extern "C" __attribute__((visibility("default"))) cubench::detail::RunCase cubench_serve() {
  return cubench::detail::run_case;
}

// Weak, so that a program's own main wins.
__attribute__((weak)) int main(int argc, char** argv) {
  const std::string mode = argc >= 2 ? argv[1] : "";
  if (mode == "--cubench_list") return cubench::detail::list_cases();
  if (mode == "--cubench_trial") return cubench::detail::serve_trial({argv + 2, argv + argc});
  return cubench::detail::run_standalone(argc, argv);
}
