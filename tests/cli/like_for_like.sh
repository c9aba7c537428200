#!/usr/bin/env bash
# Flags in nvcc's spelling mean under clang what they mean under nvcc.
source "$(dirname "$0")/lib.sh"
needs_toolchain clang-22

cat >k.cu <<'CUDA'
__global__ void divide(float* p) { p[0] = p[1] / p[2]; }
__global__ void unrounded(float* p) { // as cuda_fp16.h writes it, which leaves fusing to ptxas
  float product;
  asm("mul.f32 %0, %1, %2;" : "=f"(product) : "f"(p[1]), "f"(p[2]));
  asm("add.f32 %0, %1, %2;" : "=f"(p[0]) : "f"(product), "f"(p[3]));
}
__global__ void fused(float* p) { p[0] = p[1] * p[2] + p[3]; }
#if !defined(__CUDA_ARCH__) && defined(HOST_PLAIN) && defined(__OPTIMIZE__)
#error the host code is optimised
#endif
CUDA

scenario same-code k.cu
# same_code FLAGS: as a benchmark's flags.
same_code() {
  printf '[[benchmark]]\nsources = "k.cu"\nflags = "%s"\n' "$1" >cubench.toml
  exits 0 build_once -t a=nvcc -t b=clang-22
  json '[.rows[] | select(.metric == "instructions" and .variant == "b").ratio] == [1, 1, 1]'
}
same_code '--use_fast_math -t2'
same_code '--prec-div=true --ftz=false --use_fast_math'
same_code '--fmad=false -DHOST_PLAIN -Xcompiler -O0'
same_code '-forward-unknown-to-host-compiler -ffp-contract=off -ffast-math'
json '.warnings == []'

scenario precedence k.cu
# last_flags FLAGS VARIANT: the end of its command.
last_flags() {
  printf '[[benchmark]]\nsources = "k.cu"\nflags = "%s"\n' "$1" >cubench.toml
  exits 0 cubench build -t "$2" --arch sm_90 --dry-run
}
last_flags '-G -O2' clang-22 && holds stdout '-Xarch_device -O0 '
last_flags '-O3 -Xcompiler -O1' clang-22 && lacks stdout -O1
last_flags '-O3' 'nvcc -Xcompiler -O1' && lacks stdout -O3
mkdir -p own/cub && last_flags '-isystem own' nvcc && holds stdout "-I own"

# A tool's own options file is no part of nvcc's flags, and is an input.
scenario options-file k.cu
for level in 3 0; do
  echo "-O$level" >ptxas.txt
  exits 0 build_once k.cu -t a=nvcc -t 'b=nvcc -Xptxas --options-file=ptxas.txt'
  json "(row(\"code\"; \"^divide\"; \"b\").verdict == \"identical\") == ($level == 3)"
done

scenario appended-flags
mkdir project && cp "$work/k.cu" project/
printf 'export NVCC_APPEND_FLAGS = --use_fast_math\nk.o: k.cu\n\tnvcc -c k.cu\n' >project/Makefile
exits 0 build_once project -t a=nvcc -t b=clang-22
json '[row("instructions"; "^divide"; ("a", "b")).value < 20] == [true, true]'

# Link-time optimisation, as CMake asks for it, for each architecture.
scenario link-time
mkdir project && cp "$work/k.cu" project/
echo 'int main() { divide<<<1, 1>>>(nullptr); }' >>project/k.cu
printf 'k: k.cu\n\tnvcc -dc --generate-code=arch=compute_90,code=[lto_90] k.cu\n\tnvcc -dlto k.o -o k\n' >project/Makefile
printf '[[benchmark]]\nsources = "project/k.cu"\nflags = "-dlto"\n[[benchmark]]\nmake = "project"\n' >cubench.toml
# Some toolkits lack the libnvvm that nvlink needs for it.
nvcc=$(newest_nvcc)
"$nvcc" -arch=sm_90 -dlto project/k.cu -o linked 2>/dev/null || exit 0
exits 0 build_once -t nvcc --arch sm_80 -o lto
json '[.warnings[] | select(test("link-time optimisation"))] | length == 2'
for arch in 80 90; do
  for log in lto/logs/*; do holds "$log" "code=lto_$arch" && holds "$log" "code=sm_$arch"; done
done
