// An ordinary program, with no trace of cubench: cubench run examples/file/saxpy.cu
#include <cstdio>
#include <vector>

__global__ void saxpy(float a, const float* x, float* y, int n) {
  const int i = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

int main() {
  constexpr int kCount = 1 << 22;
  constexpr int kSteps = 50;
  constexpr size_t kBytes = kCount * sizeof(float);
  std::vector<float> values(kCount, 1);
  float* x = nullptr;
  float* y = nullptr;
  cudaMalloc(&x, kBytes);
  cudaMalloc(&y, kBytes);
  cudaMemcpy(x, values.data(), kBytes, cudaMemcpyDefault);
  cudaMemset(y, 0, kBytes);
  for (int step = 0; step < kSteps; ++step) saxpy<<<kCount / 256, 256>>>(2, x, y, kCount);
  cudaMemcpy(values.data(), y, kBytes, cudaMemcpyDefault);
  std::puts(values == std::vector<float>(kCount, 2 * kSteps) ? "PASS" : "FAIL");
}
