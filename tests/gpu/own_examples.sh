#!/usr/bin/env bash
# The examples that need a GPU run, and their answers are right.
source "$(dirname "$0")/../cli/lib.sh"

needs_gpu

sed 's/, 256>>>/, 4096>>>/; /SkipWithError/d' "$repo/examples/google-benchmark/fill.cu" >careless.cu
exits 1 cubench run "$repo"/examples/{file/saxpy.cu,harness/twice.cu,google-benchmark/fill.cu,make,cmake} careless.cu \
  -t a=nvcc -t 'b=nvcc --fmad=false' --compile-rounds 1 --budget 12s -o run --format json
for item in '^saxpy' '^twice/plain/f32/1048576' '^fill_and_wait/1048576' '^orbit' '^n=7000000$' '^count'; do
  json "row(\"time\"; \"$item\"; \"b\").ratio > 0"
done
json 'row("launches"; "^saxpy"; "b").value == 50'
json '[.rows[] | select(.verdict == "failed" or .verdict == "wrong") | .benchmark] | unique == ["careless"]'
json '.unchecked == ["fill"]'
