#!/usr/bin/env bash
# A variant that ships only PTX runs, and the driver's compile is in none of its times.
source "$(dirname "$0")/../cli/lib.sh"

needs_gpu

cp "$fixtures"/programs/* "$fixtures/kernels/ptx_only.cu" .
printf '[[benchmark]]\nsources = "%s"\n' ptx_only.cu chain_case.cu >cubench.toml
exits 0 cubench build -t a=nvcc -t 'ptx=nvcc -gencode arch=compute_75,code=compute_75' --compile-rounds 1 -o run
CUDA_CACHE_DISABLE=1 exits 0 cubench measure run --threshold 5% --budget 30s --format json
json 'row("time"; "^warp_total"; "ptx") | .value < 1e-4 and .ratio > 1'
json '[.rows[] | select(.benchmark == "chain_case" and .metric == "time" and .variant == "ptx") | .verdict] | unique == ["same"]'
driver=$(jq -r .machine.driver stdout)
exits 0 cubench report run --format md
holds stdout "compiled by driver $driver"
