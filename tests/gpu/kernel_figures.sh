#!/usr/bin/env bash
# The code table's figures are those that the driver gives, with and without separable compilation.
source "$(dirname "$0")/../cli/lib.sh"

needs_gpu

cat >k.cu <<'CUDA'
#include <cstdio>
__shared__ float tile[9000];
__device__ __noinline__ float pick(float* p, int n) {
  float kept[64];
  for (int i = 0; i < 64; ++i) kept[i] = p[(i * n) + threadIdx.x];
  tile[threadIdx.x] = kept[n];
  __syncthreads();
  return tile[int(p[2])];
}
__global__ void caller(float* p, int n) { p[0] = pick(p, n); }
int main() {
  cudaFuncAttributes given{};
  int blocks = 0, most = 0;
  cudaFuncGetAttributes(&given, caller);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, caller, 256, 0);
  cudaDeviceGetAttribute(&most, cudaDevAttrMaxThreadsPerMultiProcessor, 0);
  std::printf("[%d, %zu, %zu, %d / %d]\n", given.numRegs, given.localSizeBytes, given.sharedSizeBytes, 256 * blocks, most);
}
CUDA
exits 0 cubench build k.cu -t 0=nvcc -t '1=nvcc -rdc=true' --compile-rounds 1 -o out --format json
for variant in 0 1; do
  json "[row((\"registers\", \"stack\", \"shared\", \"occupancy\"); \"^caller\"; \"$variant\").value] == $(out/bin/0000-00$variant/program)"
done

# Named barriers limit the blocks of a multiprocessor too.
scenario barriers
sed '/^int main/d' "$fixtures/kernels/named_barriers.cu" >k.cu
cat >>k.cu <<'CUDA'
#include <cstdio>
int main() {
  int blocks = 0, most = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, nb, 128, 0);
  cudaDeviceGetAttribute(&most, cudaDevAttrMaxThreadsPerMultiProcessor, 0);
  std::printf("%d / %d\n", 128 * blocks, most);
}
CUDA
exits 0 cubench build k.cu -t a=nvcc --compile-rounds 1 -o out --format json
json "row(\"occupancy\"; \"^nb\"; \"a\").value == $(out/bin/0000-000/program)"
