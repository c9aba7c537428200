#!/usr/bin/env bash
# explain and bisect, on a kernel whose loop only nvcc unrolls.
source "$(dirname "$0")/lib.sh"

needs_toolchain clang-22
export CUDA_VISIBLE_DEVICES=

scenario explain
mkdir src && cp "$fixtures/kernels/unroll_accumulators.cu" src/k.cu
sed -i '1i #include "../sums.h"' src/k.cu && echo '// beside the sources' >sums.h

exits 0 build_once src/k.cu -t a=nvcc -t b=clang-22 -t 'c=nvcc -Xptxas -O0' -o out
exits 0 cubench explain out moments_plain --variant b --try --bundle bug
holds stdout "Cause: stack 0 → 64 B: a loop is not unrolled"
holds stdout "Blame: the front end"
holds stdout "-unroll-threshold=1000: removes stack 0 → 64 B"
holds stdout "-fcuda-short-ptr: no help"
grep -qE '^\+st\.local' stdout || fail "no PTX diff"
grep -qE '// k\.cu:[0-9]+' stdout || fail "no source lines"
exits 0 cubench explain out moments_pragma --variant c
holds stdout "Blame: ptxas"
exits 2 cubench explain out moments_plan
holds stderr "did you mean moments_plain?"

sed -i 's/moments_plain(/moments_renamed(/; s/= 0/= 1/' src/k.cu
exits 2 cubench explain out moments_plain --variant b --no-build --bundle stale
holds stderr "has changed since this run"

# With the sources gone, the bundle still reproduces it, and explain shows what the run holds.
mv src gone && rm sums.h
exits 0 bug/reproduce.sh
holds stderr "64 bytes stack frame"
holds bug/README.txt "clang 22"
exits 0 cubench explain out moments_plain --variant b
holds stdout "No blame: "
holds stdout "64 B"

# Both limits on unrolling give the same program, so one is left to measure.
scenario equal-remedies
{ cat "$fixtures/kernels/unroll_accumulators.cu" && echo 'int main() {}'; } >k.cu
exits 0 build_once k.cu -t a=nvcc -t b=clang-22 -o out
exits 0 cubench explain out moments_plain --try
holds stdout "-unroll-threshold=10000: removes"
exits 0 cubench report out/tried-1 --format json
json '[.variants[].flags | select(any(test("unroll-threshold")))] | length == 1'

scenario bisect-toolchains
source=$fixtures/kernels/byval_struct_helper.cu
exits 0 cubench bisect "$source" --arch sm_90 --fail-on 'stack>0' -t 'broken=nvcc -include none.h' -t old=nvcc \
  -t 'fine=nvcc -lineinfo' -t bad=clang-22 -t mended=nvcc
holds stdout "broken: skipped: it does not build"
holds stdout "First to trip: bad (last that does not: fine)"
exits 1 cubench bisect "$source" --arch sm_90 --fail-on 'stack>0' -t nvcc -t 'nvcc -lineinfo'

scenario bisect-flags
printf '__global__ void k(int* x) {\n#if A && B\n__shared__ int t[9]; t[*x] = 1; __syncthreads(); *x = t[2];\n#endif\n}\n' >flags.cu
exits 0 cubench bisect flags.cu --arch sm_90 --fail-on 'shared>0' -t 'clang-22 -DA -DC -DB'
holds stdout "Smallest set of flags that trips: -D A -D B"
