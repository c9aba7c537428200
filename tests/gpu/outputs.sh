#!/usr/bin/env bash
# Wrong and right results in programs that check nothing.
source "$(dirname "$0")/../cli/lib.sh"

needs_gpu

# filtered NAME=SED_SCRIPT...: the variant a, and one with each filter.
filtered() {
  printf 'compile_rounds = 1\nthreshold = "20%%"\n[[variant]]\nname = "a"\ntoolchain = "nvcc"\n'
  for pair; do printf "[[variant]]\nname = '%s'\ntoolchain = 'nvcc'\nptx_filter = ['sed', '-E', '%s']\n" "${pair%%=*}" "${pair#*=}"; done
}

scenario miscompiles
cat >k.cu <<'CUDA'
#include <cstring>
__global__ void fill(float* x) { x[blockIdx.x * 256 + threadIdx.x] = 0.37F * threadIdx.x - 9; }
__global__ void wave(const float* x, float* y, const int* is_baseline) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (*is_baseline != 0) asm volatile("pmevent 1;");
  y[i] = sinf(x[i]) * x[i] + sqrtf(fabsf(x[i]));
}
__global__ void clear(long long* z) { z[blockIdx.x * 256 + threadIdx.x] = 0; }
int main(int, char** argv) {
  float *x, *y; long long* z; int* flag;
  cudaMalloc(&x, 1 << 22), cudaMalloc(&y, 1 << 22), cudaMalloc(&z, 1 << 23), cudaMalloc(&flag, 4);
  cudaMemset(y, 0, 1 << 22), cudaMemset(z, 0, 1 << 23), cudaMemset(flag, std::strstr(argv[0], "-000/") != nullptr, 4);
  fill<<<4096, 256>>>(x), clear<<<4096, 256>>>(z);
  for (int i = 0; i < 20; ++i) wave<<<4096, 256>>>(x, y, flag);
  return cudaDeviceSynchronize();
}
CUDA
{
  filtered 'nan=s/abs\.f32/mov.f32/' 'gross=s/sqrt\.rn/sqrt.approx/;s/0f3EBD70A4/0f3EC00000/' 'lazy=/st\.global\.u64/d' \
    'fault=s/pmevent 1;/trap;/' 'hang=s/pmevent 1;/again: nanosleep.u32 1000; bra again;/'
  printf '[[variant]]\nname = "fast"\ntoolchain = "nvcc"\nflags = "--use_fast_math"\n[[benchmark]]\nsources = "k.cu"\n'
} >cubench.toml
exits 1 cubench run --method replay --format json --fail-on 'output>identical' -o run
json 'row("output"; "^wave"; "nan") | .verdict == "wrong" and (.note | startswith("new NaNs"))'
json 'row("output"; "^fill"; "gross").verdict == "wrong" and row("time"; "^fill"; "gross").ratio == null'
json 'row("output"; "^wave"; "gross").verdict == "close" and row("time"; "process"; "gross").verdict == "wrong"'
json 'row("output"; "^clear"; "lazy") | .verdict == "wrong" and (.note | startswith("values are left unwritten"))'
json 'row("time"; "^wave"; "fault") | .verdict == "failed" and (.note | contains("faults"))'
json 'row("time"; "^wave"; "hang") | .verdict == "failed" and (.note | contains("does not end"))'
json 'row("output"; "^wave"; "fast").verdict == "close" and row("time"; "^wave"; "fast").method == "replay"'
json 'row("time"; "process"; "a").verdict == "baseline" and (.gates[0].reasons | any(contains("under fast: close")))'
exits 0 cubench explain run fill --variant gross --no-build
holds stdout "Output is wrong"
holds stdout "[7] -6.41 → -6.375"

scenario other-launches
cp "$fixtures/kernels/two_kernels.cu" .
strides=(-t a=nvcc -t 'b=nvcc -DSTRIDE=2' --compile-rounds 1 --threshold 20% --format json)
exits 1 cubench run two_kernels.cu "${strides[@]}"
json 'row("time"; "^scale"; "b").verdict == "wrong" and row("output"; "^scale"; "b").verdict == "wrong"'
printf '[[benchmark]]\nsources = "two_kernels.cu"\nmay_differ = true\n' >cubench.toml
exits 0 cubench run "${strides[@]}"
json 'row("time"; "^scale"; "b") | .method == "process" and .verdict == "faster" and (.note | contains("launch it differently"))'

scenario seeded-by-the-clock
cat >k.cu <<'CUDA'
#include <ctime>
#ifndef STRIDE
#define STRIDE 1
#endif
__global__ void draw(unsigned* x, unsigned seed) { const int i = blockIdx.x * blockDim.x + threadIdx.x; x[i] = (seed + i) * 2654435761U; }
int main() {
  unsigned *x, values[1024];
  cudaMalloc(&x, sizeof values);
  draw<<<4 / STRIDE, 256 * STRIDE>>>(x, std::clock());
  return cudaMemcpy(values, x, sizeof values, cudaMemcpyDeviceToHost);
}
CUDA
exits 0 cubench run k.cu "${strides[@]}" --method replay
json 'row("output"; "^draw"; "b").verdict == "unstable" and .unchecked == ["k"]'
