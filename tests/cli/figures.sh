#!/usr/bin/env bash
# Figures of the code and compile tables, and the methods, say what is so.
source "$(dirname "$0")/lib.sh"

scenario identical
cat >k.cu <<'END'
__constant__ float table[4] = {1, 2, 3, V};
__device__ int gain = V;
__global__ void constant(float* o) { o[threadIdx.x] = table[threadIdx.x & 3]; }
__global__ void variable(int* o) { o[threadIdx.x] *= gain; }
__global__ void __launch_bounds__(128 * V) bounds(float* o) { o[threadIdx.x] = 1; }
__global__ void __cluster_dims__(V, 1, 1) cluster(float* o) { o[threadIdx.x] = 1; }
__global__ void shared(float* o) {
  __shared__ float s[4096 * V];
  s[threadIdx.x] = o[0];
  __syncthreads();
  o[threadIdx.x] = s[threadIdx.x ^ 1];
}
__global__ void untouched(float* o) { o[threadIdx.x] = 2; }
END
exits 1 build_once k.cu -t 'a=nvcc -DV=1' -t 'b=nvcc -DV=2' --fail-on 'code>identical'
json '[.rows[] | select(.verdict == "identical") | .item] == ["untouched(float*)"]'

scenario recursion
cat >k.cu <<'END'
__device__ float descend(float* o, int n) {
  float a[256];
#pragma unroll 1
  for (int i = 0; i < 256; ++i) a[i] = o[i] * n;
  return n < 2 ? a[n & 255] : descend(o, n - 1) * a[(n * 7) & 255] + descend(o, n - 2);
}
__global__ void k(float* o, int n) { o[0] = descend(o, n); }
END
exits 1 build_once k.cu -t a=nvcc --fail-on 'stack>0'
json 'row("stack"; "^k"; "a").value >= 1024'

# The toolkit's own calculator is the reference.
scenario occupancy
cp "$fixtures/kernels/named_barriers.cu" k.cu
cat >>k.cu <<'END'
template <int kThreads, int kFloats> __global__ void __launch_bounds__(kThreads) tile(float* o) {
  __shared__ float s[kFloats];
  s[threadIdx.x] = o[0];
  __syncthreads();
  o[threadIdx.x] = s[threadIdx.x ^ 1];
}
template __global__ void tile<32, 32>(float*);
template __global__ void tile<96, 7000>(float*);
template __global__ void tile<768, 1024>(float*);
END
cat >reference.cpp <<'END'
#include <cstdio>
#include <cstdlib>
#include <cuda_occupancy.h>
int main(int, char** arguments) {
  const auto given = [&](int i) { return std::atoi(arguments[i]); };
  cudaOccDeviceProp card;
  card.computeMajor = given(1) / 10, card.computeMinor = given(1) % 10;
  card.maxThreadsPerMultiprocessor = given(2), card.sharedMemPerMultiprocessor = given(3) * 1024;
  card.maxThreadsPerBlock = 1024, card.regsPerBlock = card.regsPerMultiprocessor = 65536, card.warpSize = 32;
  card.sharedMemPerBlock = card.sharedMemPerBlockOptin = 49152, card.numSms = 1;
  card.reservedSharedMemPerBlock = given(1) >= 80 ? 1024 : 0;
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = given(4), kernel.numBlockBarriers = given(5);
  kernel.numRegs = given(6), kernel.sharedSizeBytes = given(7);
  const cudaOccDeviceState state;
  cudaOccResult result;
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &card, &kernel, &state, given(4), 0) != CUDA_OCC_SUCCESS) return 1;
  std::printf("%d / %d", result.activeBlocksPerMultiprocessor * given(4), given(2));
}
END
"$(newest_nvcc)" reference.cpp -cudart none -o reference
for card in '75 1024 64' '80 2048 164' '86 1536 100' '90 2048 228'; do
  read -ra limits <<<"$card"
  exits 0 cubench build k.cu -t a=nvcc --arch "sm_${limits[0]}" --compile-rounds 1 --format json
  for kernel in 'nb 128 16' '<32, 32 1' '<96, 96 1' '<768, 768 1'; do
    read -r name threads barriers <<<"$kernel"
    read -ra uses < <(jq -r --arg name "$name" '[.rows[] | select((.item | contains($name)) and
      (.metric == "registers" or .metric == "shared")) | .value] | join(" ")' stdout)
    json "row(\"occupancy\"; \"$name\"; \"a\").value == $(./reference "${limits[@]}" "$threads" "$barriers" "${uses[@]}")"
  done
done
json 'row("occupancy"; "^nb"; "a").value == 0.25'

scenario methods
mkdir p
echo '__global__ void k(float* o) { o[0] = o[1] / o[2]; } int main() {}' >p/k.cu
printf 'app: k.cu\n\tnvcc --use_fast_math -G -o app k.cu\n' >p/Makefile
git init -q p && git -C p add . && git -C p -c user.name=test -c user.email=test@example.com commit -qm first
exits 0 build_once p -t a=nvcc -o run
json ".sources[0].flags | (index(\"--use_fast_math\") and index(\"-G\") and (index(\"-O3\") | not))"
json ".commits.p == \"$(git -C p rev-parse HEAD)\""
exits 0 cubench report run --format md
holds stdout '-G'
lacks stdout '-O3'

scenario trials-of-the-compiler
printf 'all:\n\tmkdir -p build && cd build && cmake .. && make\n' >Makefile
printf 'cmake_minimum_required(VERSION 3.19)\nproject(k LANGUAGES CXX CUDA)\nadd_executable(k k.cu)\n' >CMakeLists.txt
echo '__global__ void k() {} int main() {}' >k.cu
exits 0 build_once . -t nvcc -o "$work/wrapped"
json '[.rows[] | select(.metric == "cpu_time") | .item] | sort == ["(link)", "k.cu"]'

# The program's own memory is not the compiler's: it grows here by reading a large file.
scenario peak-memory
echo 'int main(void) { return 0; }' >main.c
peak() {
  exits 0 build_once -t a=nvcc --no-cache
  jq '[.rows[] | select(.metric == "peak_memory" and .item == "main.c")][0].value' stdout
}
printf '[[benchmark]]\nsources = "main.c"\ngpu = false\n' >cubench.toml
small=$(peak)
{ printf 'filter = ['; printf '"*%06d",' {1..300000}; echo '"*"]'; cat cubench.toml; } >large && mv large cubench.toml
(($(peak) < small * 5 / 4)) || fail "the compiler's memory follows cubench's"
