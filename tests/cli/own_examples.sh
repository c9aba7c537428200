#!/usr/bin/env bash
# Every example builds, and `init` writes a config that does.
source "$(dirname "$0")/lib.sh"

cp -r "$repo/examples" .
git init -q
git add examples
git -c user.name=test -c user.email=test@example.com commit -qm examples
exits 0 cubench build examples/{file/saxpy.cu,harness/twice.cu,google-benchmark/fill.cu,make,cmake,git} \
  -t nvcc --arch sm_90 --compile-rounds 1 -o run --format json
json '[.rows[] | select(.metric == "registers") | .benchmark] | sort
      == ["count", "fill", "orbit", "pinned-orbit", "saxpy", "twice"]'
jq '[.. | objects | select(.program?) | {(.benchmark): .kind}] | add' run/builds.json >stdout
json '.twice == "harness" and .fill == "google_benchmark" and .count == "plain"'

exits 0 cubench run examples/host -t a=nvcc -t b=clang-22 --arch sm_90 --compile-rounds 1 --budget 2s -o host --format json
json 'row("time"; "^time$"; "b").ratio > 0 and .unchecked == []'

mkdir -p 'loose files'/{src,api/maths}
cd 'loose files'
echo '__device__ int halved(int x);' >api/maths/half.cuh
echo '__device__ int halved(int x) { return x / 2; }' >src/half.cu
echo '__global__ void halve(int* x) { *x = halved(*x); }' >src/kernel.cu
printf '#include <maths/half.cuh>\n#include "kernel.cu"\nint main() {}\n' >src/app.cu
exits 0 cubench init
exits 2 cubench init
holds stderr exists
exits 0 cubench build -t nvcc --arch sm_90 --compile-rounds 1 --format json
json '[.rows[] | select(.metric == "cpu_time") | .item] == ["src/app.cu", "src/half.cu", "(link)"]'

rm ../examples/cmake/cubench.toml
exits 0 cubench init ../examples/cmake
holds ../examples/cmake/cubench.toml 'cmake = "."'
exits 0 cubench build ../examples/cmake --arch sm_90 --dry-run
mkdir empty
exits 2 cubench init empty
