// A case on the harness, which supplies main, the timer and the checks: cubench run examples/harness/twice.cu
#include <cubench/harness.cuh>

__global__ void twice(const float* x, float* y, size_t n) {
  const size_t i = (blockIdx.x * size_t{blockDim.x}) + threadIdx.x;
  if (i < n) y[i] = 2 * x[i];
}

void run_twice(cubench::Case& c) {
  const size_t n = c.size();
  const float* x = c.random<float>(n, -1, 1);
  auto* y = c.output<float>(n);
  c.bytes(2 * n * sizeof(float));
  c.time([&](cudaStream_t stream) { twice<<<(n + 255) / 256, 256, 0, stream>>>(x, y, n); });
  c.expect_each(n, "y is twice x", [=] __device__(size_t i) { return y[i] == 2 * x[i]; });
}

CUBENCH_CASES() {
  cubench::add("twice/plain/f32", run_twice, {"1048576", "67108864"});
}
