// cubench knows the executable for Google Benchmark's, and drives it through its flags:
// cubench run examples/google-benchmark/fill.cu
#include <benchmark/benchmark.h>

__global__ void fill(int* values, int n) {
  const int i = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (i < n) values[i] = i;
}

static void fill_and_wait(benchmark::State& state) {
  const auto n = static_cast<int>(state.range(0));
  int* values = nullptr;
  cudaMalloc(&values, n * sizeof(int));
  for (auto _ : state) {
    fill<<<(n + 255) / 256, 256>>>(values, n);
    cudaDeviceSynchronize();
  }
  int last = 0;
  cudaMemcpy(&last, values + n - 1, sizeof last, cudaMemcpyDefault);
  if (last != n - 1) state.SkipWithError("the last value is wrong");
  cudaFree(values);
}

BENCHMARK(fill_and_wait)->Arg(1 << 20)->Arg(1 << 26)->UseRealTime();
BENCHMARK_MAIN();
