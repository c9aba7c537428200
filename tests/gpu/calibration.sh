#!/usr/bin/env bash
# The calibration finds 2% more work, and no change between identical builds.
source "$(dirname "$0")/../cli/lib.sh"

needs_gpu

exits 0 cubench doctor --calibrate
holds stdout "Every verdict was right"

# Harness variants share one process unless they are told not to.
exits 0 cubench run "$fixtures/programs/chain_case.cu" -t a=nvcc -t b=nvcc --compile-rounds 1 --format json -o run
json '.rows[] | select(.metric == "time" and .variant == "b") | .method == "replay" and .verdict == "same"'
exits 0 cubench measure run --restart --method process --format json
json '.rows[] | select(.metric == "time" and .variant == "b") | .method == "process" and .verdict == "same"'
