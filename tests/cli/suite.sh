#!/usr/bin/env bash
# The built-in benchmarks build under both compilers without a warning, and cases.txt lists their cases.
source "$(dirname "$0")/lib.sh"

needs_toolchain clang-22
export CUDA_VISIBLE_DEVICES=
exits 0 cubench run p2p scan kmeans micro idioms calibration -t a=nvcc -t b=clang-22 --arch sm_90 --compile-rounds 1 -j 2 -o out
holds stdout "Run time was not measured"
holds stdout "Machine code"
holds stdout "Compile time"
! grep -i warning out/logs/* || fail "a compiler warned"
for name in p2p scan kmeans micro idioms calibration; do
  for variant in a b; do
    jq -r --arg name "$name" --arg variant "$variant" \
      '.[] | select(.benchmark == $name and .variant == $variant) | .cases[], (.full_cases // [])[] + "\tfull"' out/builds.json |
      sort | diff - <(sort "$repo/benchmarks/$name/cases.txt") || fail "benchmarks/$name/cases.txt is out of date"
  done
done
exits 0 cubench list scan
holds stdout sum/tuned/i32/268435456
exits 0 cubench explain out assign --no-build
holds stdout "stack 0 → 128 B"

# Each program also works alone.
exits 0 out/bin/0005-001/program --benchmark_list_tests --benchmark_filter=chain
holds stdout chain/plain/f32/25600
lacks stdout gather
