#!/usr/bin/env bash
# Options written for nvcc work under clang, or are refused by name. None is passed over in silence.
source "$(dirname "$0")/lib.sh"

scenario all-are-known
"$(newest_nvcc)" --help | grep -oP '^--[-\w]+' | sort -u >options
(($(wc -l <options) > 80)) || fail "nvcc --help was not understood"
while read -r option; do
  grep -qE -- "names = .*[\" ]${option}[\" ]" "$repo/toolchains/options.toml" || fail "the table lacks $option"
done <options

# builds STATUS FLAGS
builds() {
  scenario "case$((++cases))"
  echo '__global__ void k(int* x) { ++*x; } int main() {}' >k.cu
  printf '[[benchmark]]\nsources = "k.cu"\nflags = "%s"\n' "$2" >cubench.toml
  exits "$1" build_once -t clang-22
}
cases=0
builds 0 '--split-compile=2 -dopt=on --keep-device-functions -Xcompiler --param,max-inline-insns-auto=9'
builds 0 '-Xcompiler -Werror,-Wlogical-op,-Wno-maybe-uninitialized'
builds 0 '-Xcompiler -fno-tree-loop-distribute-patterns'
json '.warnings + .notes | any(contains("-fno-tree-loop-distribute-patterns"))'
json '.sources[0].flags | any(contains("patterns")) | not'

scenario lambda-in-header
printf 'template <class F> __global__ void each(F f) { f(); }\ninline void go() { each<<<1, 1>>>([] __device__() {}); }\n' >go.cuh
printf '#include "go.cuh"\nint main() { go(); }\n' >k.cu
exits 0 build_once k.cu -t nvcc

scenario many-macros
for i in $(seq 60); do printf '#define A_LONG_NAME_FOR_THE_SCHEDULE_OF_ROUND_%d() %s\n' "$i" "$(seq -s ' ^ ' 60)"; done >k.cu
printf '#define ON_GPU \\\n  __device__\nvoid f() { [] ON_GPU() {}; }\n' >>k.cu
exits 0 cubench build k.cu -t nvcc --arch sm_90 --dry-run
holds stdout --extended-lambda
