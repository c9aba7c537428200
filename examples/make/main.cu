#include <cstdio>
#include <string>

#include "step.cuh"

__global__ void orbit(float* ends, int steps) {
  float x = (threadIdx.x + 1.0F) / (blockDim.x + 1);
  for (int i = 0; i < steps; ++i) x = step(x);
  ends[threadIdx.x] = x;
}

int main(int argc, char** argv) {
  constexpr int kThreads = 256;
  float* ends = nullptr;
  cudaMalloc(&ends, kThreads * sizeof(float));
  orbit<<<1, kThreads>>>(ends, argc > 1 ? std::stoi(argv[1]) : 1000);
  float first = 0;
  cudaMemcpy(&first, ends, sizeof first, cudaMemcpyDefault);
  std::printf("fixed point: %.7f\n", first);
}
