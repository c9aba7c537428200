#include "count.hpp"

__device__ int found;

__global__ void count(int n, int divisor) {
  const int i = (blockIdx.x * blockDim.x) + threadIdx.x;
  const int in_block = __syncthreads_count(i < n && i % divisor == 0);
  if (threadIdx.x == 0) atomicAdd(&found, in_block);
}

int count_multiples(int n, int divisor) {
  int total = 0;
  cudaMemcpyToSymbol(found, &total, sizeof total);
  count<<<(n + 255) / 256, 256>>>(n, divisor);
  cudaMemcpyFromSymbol(&total, found, sizeof total);
  return total;
}
