#!/usr/bin/env bash
# nvcc's dialect under clang, and the list of what still fails.
source "$(dirname "$0")/lib.sh"
[[ $(toolkit_version) == 13.* ]] || skip "the fixtures are for CUDA 13"

scenario dialect
cp "$fixtures"/dialect/*.cu .
echo '__global__ void plain(float* x) { *x = 1; }' >plain.cu
exits 0 build_once ./*.cu -t n=nvcc -t c=clang-22 -o run
json '.warnings | any(test("^c compiled 5 sources only with .* -include run/nvcc_dialect.h$") and (contains("plain") | not))'
cmp run/nvcc_dialect.h "$repo/toolchains/nvcc_dialect.h" || fail "the header is not in the run"
for source in "$fixtures"/dialect/*.cu; do
  for variant in n c; do
    jq -r --arg name "$(basename "$source" .cu)" --arg variant $variant '.[] | select(.benchmark == $name and .variant == $variant)
      | .compiles[].kernels[]? | "run/code/\(.module).ptx"' run/builds.json | xargs -r cat >ptx
    while read -r instruction; do holds ptx "$instruction"; done < <(sed -n 's|^// PTX: ||p' "$source")
  done
done

scenario report
mkdir p
printf '__global__ void k(int* x) {\n asm("mov.u32 %%0, %%laneid;" : "=r"(*x));\n asm("mov.u32 %%0, %%warpid;" : "=r"(*x));\n}\n' |
  tee p/a.cu >p/b.cu
printf 'app: a.o b.o\n\tnvcc -lib a.o b.o -o app\n%%.o: %%.cu\n\tnvcc -c $<\n' >p/Makefile
exits 1 build_once p -t n=nvcc -t 'c 22=clang-22' -o run
json '.errors | length == 1 and (.[0] | .variant == "c 22" and .sources == 2 and .count == 4 and .place == "a.cu:2"
      and (.fix | contains("%%laneid")) and .log == "run/logs/p@c_22~1.log")'
holds 'run/logs/p@c_22~1.log' "invalid % escape"
exits 1 cubench report run
holds stdout "Build errors"
lacks stdout "k(int*)"

scenario nvcc-only
printf '#ifdef __NVCC__\n#define TILE 4\n#endif\n' >tile.h
printf '#include "tile.h"\n__global__ void k(int* x) { *x = TILE; }\n' >k.cu
exits 1 build_once k.cu -t clang-22
json '.errors[0].cause | contains("tile.h tests __NVCC__")'

scenario package
printf 'cmake_minimum_required(VERSION 3.19)\nproject(p NONE)\nfind_package(Nonesuch REQUIRED)\n' >CMakeLists.txt
exits 1 build_once . -t nvcc -o "$work/package-run"
json '.errors[0].message | contains("provided by \"Nonesuch\"")'

# Each known error's reproducer gets its cause.
scenario known
for source in "$fixtures"/porting/*.cu; do
  printf '[[benchmark]]\nsources = "%s"\nflags = "%s"\n' "$source" "$(sed -n '1s/.* FLAGS: //p' "$source")"
done >cubench.toml
exits 1 build_once -t clang-22 -o run
jq -r '.[] | "\(.benchmark)\t\([.compiles[].diagnostics[0].cause?] | last)"' run/builds.json | sort >found
sed -nE 's/^(name|cause) = "(.*)"$/\2/p' "$repo/toolchains/porting.toml" | paste - - | sed 's/\\"/"/g' | sort | diff - found ||
  fail "a reproducer has another cause"
