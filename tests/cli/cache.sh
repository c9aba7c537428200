#!/usr/bin/env bash
# An unchanged build compiles nothing, and a stale result never passes as fresh.
source "$(dirname "$0")/lib.sh"

mkdir first second
echo '#define SIZE 4' >second/size.h
cat >k.cu <<'CUDA'
#ifdef __CUDA_ARCH__
#include <size.h>
#endif
#if __has_include("extra.h")
#include "extra.h"
#else
#define EXTRA 0
#endif
__global__ void k(int* x) {
#ifdef __CUDA_ARCH__
  __shared__ int tile[SIZE + EXTRA];
  tile[threadIdx.x] = *x;
  __syncthreads();
  *x = tile[*x];
#endif
}
CUDA
printf '#!/bin/sh\necho >>"%s/calls"\nexec nvcc "$@"\n' "$work" >my-nvcc
chmod +x my-nvcc
variants=(-t 'a=./my-nvcc -Ifirst -Isecond' -t 'b=clang -Ifirst -Isecond')
needs_toolchain clang

# shared_is BYTES FROM_THE_CACHE
shared_is() {
  exits 0 build_once k.cu "${variants[@]}" "${@:3}"
  json "[.rows[] | select(.metric == \"shared\") | .value] == [$1, $1]"
  json "[.rows[] | select(.metric == \"cpu_time\") | .note // \"\" | test(\"from the cache\")] == [$2]"
}

shared_is 16 false,false
rm calls
touch k.cu
NVCC_APPEND_FLAGS=-DEXTRA=9 CPATH=$work/first shared_is 16 true,true
holds stderr NVCC_APPEND_FLAGS
[[ ! -e calls ]] || fail "an unchanged build called the compiler"

echo '#define SIZE 5' >second/size.h && shared_is 20 false,false # a header of the device side alone
echo '#define SIZE 6' >first/size.h && shared_is 24 false,false  # one that hides it
echo '#define EXTRA 1' >extra.h && shared_is 28 false,false      # one that was only looked for
echo '# replaced in place' >>my-nvcc && shared_is 28 false,true
json 'row("cpu_time"; "k.cu"; "b").note | test("not timed beside")'
NVCC_APPEND_FLAGS=-DBREAK CCC_OVERRIDE_OPTIONS=+-bogus shared_is 28 false,false --no-cache

# Two runs that fill one cache at once both come out right, and a damaged cache only costs time.
echo '#define SIZE 7' >first/size.h
build_once k.cu "${variants[@]}" >other &
shared_is 32 false,false --no-cache
wait $!
mv other stdout && json '[.rows[] | select(.metric == "shared") | .value] == [32, 32]'
grep -lF "$work/k.cu" "$CUBENCH_CACHE"/builds/*/*.json | while read -r entry; do echo junk >"${entry%.json}.out"; done
shared_is 32 false,false

# Beyond its limit, the cache drops what was used least recently; never a compiler.
scenario limit
export CUBENCH_CACHE=$PWD/cache
mkdir -p cache/toolchains/own
for name in old used; do echo "int $name;" >$name.c; done
exits 0 build_once old.c used.c -t nvcc
touch -d '3 days ago' cache/builds/* cache/toolchains/own
exits 0 build_once used.c -t nvcc
rm cache/trimmed
CUBENCH_CACHE_GB=0 exits 0 build_once old.c used.c -t nvcc
json '[row("cpu_time"; "old", "used"; "nvcc-'"$(toolkit_version)"'").cached] == [false, true]'
CUBENCH_CACHE_GB=lots exits 2 cubench cache
exits 0 cubench cache clear
[[ -z $(ls cache/builds) && -d cache/toolchains/own ]] || fail "clearing left builds, or took a compiler"

scenario unwritable
echo 'int main(void) { return 0; }' >main.c
touch file
mkdir tmp
CUBENCH_CACHE=$PWD/file/cache TMPDIR=$PWD/tmp exits 0 build_once main.c -t nvcc
holds stderr "cannot be written to"
[[ -z $(ls tmp) ]] || fail "the temporary cache was left"
