// An idiom is a `plain` kernel that leaves a decision to the compiler, and a `tuned` twin with the same
// parameters and results in which the source makes that decision. One function runs and checks both.
#pragma once

#include "../common/launch.cuh"

constexpr int kThreads = 256;

template <class Kernel>
void add_idiom(const std::string& operation, const std::string& type, const std::string& size,
               void (*run)(cubench::Case&, Kernel*), Kernel* plain, Kernel* tuned) {
  cubench::add(operation + "/plain/" + type, [=](cubench::Case& c) { run(c, plain); }, {size});
  cubench::add(operation + "/tuned/" + type, [=](cubench::Case& c) { run(c, tuned); }, {size});
}

// The size, for kernels that index with an int.
inline int int_size(cubench::Case& c) {
  if (c.size() > size_t{1} << 30) cubench::Case::skip("the size must be at most 2^30");
  return static_cast<int>(c.size());
}

__device__ inline int thread_index() {
  return (blockIdx.x * blockDim.x) + threadIdx.x;
}

// Times `kernel(arguments...)` with at least `threads` threads.
template <class Kernel, class... Arguments>
void time_kernel(cubench::Case& c, Kernel* kernel, size_t threads, Arguments... arguments) {
  c.time([&](cudaStream_t stream) {
    kernel<<<blocks_for(threads, kThreads), kThreads, 0, stream>>>(arguments...);
  });
}
