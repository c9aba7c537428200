#!/usr/bin/env bash
# A kernel's figures and verdict take in the functions that it calls, wherever those are compiled.
source "$(dirname "$0")/lib.sh"
needs_toolchain clang-22

cat >heavy.cu <<'CUDA'
__device__ __noinline__ float heavy(float* p, int n) {
  float a[48];
#pragma unroll
  for (int i = 0; i < 48; ++i) a[i] = p[i * n + threadIdx.x];
  for (int j = 0; j < n; ++j) {
#pragma unroll
    for (int i = 0; i < 48; ++i) a[i] = a[i] * a[(i + 7) % 48] + p[j];
  }
  float sum = 0;
#pragma unroll
  for (int i = 0; i < 48; ++i) sum += a[i];
  return sum / p[0];
}
CUDA
cat >main.cu <<'CUDA'
__device__ float heavy(float* p, int n);
__shared__ float tile[256];
__global__ void caller(float* p, int n) { p[0] = heavy(p, n); }
__global__ void sharer(float* p) { tile[threadIdx.x] = p[1]; __syncthreads(); p[0] = tile[int(p[2])]; }
int main() { caller<<<1, 1>>>(nullptr, 0); sharer<<<1, 1>>>(nullptr); }
CUDA

cat heavy.cu main.cu | sed '$d' >one.cu

scenario unlinked one.cu
exits 1 build_once one.cu -t a=nvcc -t 'b=nvcc -maxrregcount=32' -t 'c=nvcc -rdc=true -maxrregcount=32' --fail-on 'spill_stores>0'
json '[row("spill_stores"; ("^caller", "^sharer"); ("a", "b", "c")).value > 0] | map(select(.)) | length == 2'
json 'row("spill_stores"; "^caller"; "b").value > 0 and row("occupancy"; "^caller"; "c").value == null'
json '.warnings | any(test("under c: no one device link holds caller, sharer"))'
json 'row("registers"; "^caller"; "c").value == null and row("registers"; "^sharer"; "c").value > 0'

scenario linked heavy.cu main.cu
mkdir project && cp heavy.cu main.cu project/
printf 'main: heavy.cu main.cu\n\tnvcc -dc heavy.cu main.cu\n\tnvcc heavy.o main.o -o main\n' >project/Makefile
printf '[[benchmark]]\nsources = ["heavy.cu", "main.cu"]\nseparable = true\n' >cubench.toml
linked_figures() {
  json '[.rows[] | select(.metric == "registers" and (.item | test("^caller"))).value > 48] | length > 1 and all'
  json '[.rows[] | select(.metric == "shared" and (.item | test("^sharer"))).value] | unique == [1024]'
  json '([.rows[].item] | any(test("^heavy\\(")) | not) and (.warnings | any(test("device link")) | not)'
}
for cached in no yes; do
  exits 0 build_once -t a=nvcc -t 'b=nvcc --prec-div=false' --arch sm_80
  linked_figures
  json "[row(\"code\"; (\"^caller.*sm_90\", \"^sharer.*sm_90\"); \"b\").verdict] == [\"different\", \"identical\"] # $cached"
done
exits 0 cubench explain "$(find results -mindepth 1 -maxdepth 1 | sort | tail -n 1)" 'caller*sm_90*' --try
holds stdout "its own code is the same"
holds stdout "--restrict: no help"
exits 0 build_once project -t a=nvcc -t b=clang-22
linked_figures

# Of two programs whose functions have one name, neither lends the other its figures.
scenario namesakes
mkdir project && cp "$work"/{heavy,main}.cu project/
echo '__device__ __noinline__ float heavy(float* p, int n) { return p[n]; }' >project/light.cu
printf 'all:\n\tnvcc -dc *.cu\n\tnvcc light.o main.o -o light\n\tnvcc heavy.o main.o -o main\n' >project/Makefile
printf '[[benchmark]]\nmake = "project"\nrun = "./main"\n' >two.toml
exits 0 build_once two.toml -t a=nvcc
json 'row("registers"; "^caller"; "a").value == null and (.warnings | any(test("namesakes")))'

# A pointer leads only to functions whose address is taken, and ptxas's helpers count wherever it puts them.
scenario pointers heavy.cu
cat heavy.cu - >pointer.cu <<'CUDA'
__device__ float half_of(float x) { return x * FACTOR; }
__device__ float same(float x) { return x; }
__device__ float (*table[])(float) = {half_of, same};
__global__ void through(float* p, int n) { p[0] = table[n](p[1]); }
__global__ void divide(float* p) { p[0] = p[1] / p[2]; }
CUDA
exits 0 build_once pointer.cu -t 'a=nvcc -rdc=true -DFACTOR=.5f' -t 'b=nvcc -rdc=true -DFACTOR=.5f --prec-div=false' \
  -t 'c=nvcc -rdc=true -DFACTOR=.7f' -t 'd=nvcc -DFACTOR=.5f'
json '[row("code"; "^through"; ("b", "c")).verdict] == ["identical", "different"]'
json 'row("instructions"; "^divide"; "d").ratio | . > 0.8 and . < 1.25'
exits 0 cubench report --format md --section code
holds stdout "a function that it calls differs"

# Version 0.1.0 counted a kernel without its callees, so its runs cannot say what changed in one that has any.
scenario old-run one.cu
exits 0 build_once one.cu -t a=nvcc -o new
cp -r new old && jq '.cubench_version = "0.1.0"' new/plan.json >old/plan.json
exits 0 cubench compare old new --format json
json '[row("code"; ("^caller", "^sharer"); "new").verdict] == ["skipped", "identical"]'
