#!/usr/bin/env bash
# How often sources are compiled, in what order, and what `explain` says of their time.
source "$(dirname "$0")/lib.sh"

# The variants of a project stay abreast, though one of them is far quicker, and many files are built once.
scenario abreast
mkdir p
for i in $(seq 10 21); do echo "int f$i(void) { return 0; } // $work" >"p/$i.c"; done
# shellcheck disable=SC2016 # make's variables
printf 'all: $(patsubst %%.c,%%.o,$(wildcard *.c))\n%%.o: %%.c\n\tsleep $$PAUSE; cc -c $<; echo $$SIDE >>%s\n' "$PWD/order" >p/Makefile
{
  printf '[[variant]]\nname = "%s"\ntoolchain = "nvcc"\nenv = { SIDE = "%s", PAUSE = "%s" }\n' a a 0 b b 0.2
  printf '[[benchmark]]\nmake = "p"\ngpu = false\n'
} >cubench.toml
exits 0 cubench build --arch sm_90 -j1 --format json -o run
[[ $(wc -l <order) == 24 ]] || fail "the project was built more than once for each variant"
awk '{ lead += $1 == "a" ? 1 : -1 } lead > 3 { exit 1 }' order || fail "one variant ran ahead: $(xargs <order)"
json '.summaries[1] | .compile_low < .compile_ratio and .compile_ratio < .compile_high'

scenario slow
cat >slow.cu <<'END'
#ifdef HEAVY
#include <regex>
#endif
#include <cstdio>
template <int N> __global__ void unrolled(float* x) {
#pragma unroll
  for (int i = 0; i < 150; ++i) x[i] = sinf(x[i + N]);
}
template __global__ void unrolled<1>(float*);
template __global__ void unrolled<2>(float*);
__global__ void small(float* x) { *x = 1; }
END
exits 0 build_once slow.cu -t a=nvcc -t 'b=clang-22 -DHEAVY' -o run
# shellcheck disable=SC2016 # jq's variable
json '[row("phase.front_end", "phase.ptxas", "phase.host"; "slow"; "a").value] as $phases
      | ($phases | all(. > 0)) and ($phases | add) <= row("cpu_time"; "slow"; "a").value'
exits 0 cubench explain run slow.cu
for text in "a: slow.cu takes" "unrolled ×2" "Kernels in ptxas" "peak memory of front end"; do holds stdout "$text"; done
grep -A1 '^Headers' stdout | grep -q '^regex ' || fail "the header that only b includes is not first"
jq -e '.[] | select(.variant == "b") | [.costs[] | select(.work == "optimiser" and .name) | .name][-1] == "unrolled"' \
  run/breakdowns.json >/dev/null || fail "clang's optimiser has no kernels"
exits 0 cubench report run --format html
holds stdout '"metric":"work.headers"'
exits 2 cubench explain run slwo.cu
holds stderr "no CUDA source that matches slwo.cu"

scenario quicker
echo '__global__ void k(float* x) { *x = 1; }' >k.cu
exits 0 build_once k.cu -t clang-22 -o run
exits 0 cubench explain run k.cu --try
holds stdout "Quicker flags for k.cu under clang-22"
[[ $(grep -cE '^  -.*: (saves|may save) ' stdout) == 5 ]] || fail "not every flag of clang's was built and judged"
