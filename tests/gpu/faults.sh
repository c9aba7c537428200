#!/usr/bin/env bash
# No time without a right answer, and a fault in one case does not cost the others.
source "$(dirname "$0")/../cli/lib.sh"

needs_gpu

exits 1 cubench run "$fixtures/faulty.cu" -t a=nvcc -t 'b=nvcc -DFAULTY' --compile-rounds 1 --threshold 3% --format json -o out
json 'row("time"; "unwritten"; "b") | .verdict == "wrong" and .value == null and .ratio == null and (.note | test("index 4194303"))'
json 'row("time"; "stray"; "b") | .verdict == "failed" and (.note | test("IllegalAddress"))'
json 'row("time"; "unlaunched"; "b").verdict == "failed"'
json 'row("time"; "impossible"; "b").note | test("beyond this card")'
json 'row("time"; "sound"; "b").verdict == "same"'
json '[.rows[] | select(.metric == "time" and .variant == "a") | .value > 0] == [true, true, true, true, true]'

# By itself, as a Google Benchmark program, it gets past a first case that has no time.
exits 1 out/bin/0000-001/program --benchmark_format=csv --cubench_launches=3 \
  --cubench_case="$(out/bin/0000-001/program --cubench_list | grep unwritten)" \
  --cubench_case="$(out/bin/0000-001/program --cubench_list | grep sound)"
grep -qE '^"sound[^"]*",3,[0-9]' stdout || fail "the second case has no time"

# Without CUPTI, all variants are timed by events.
rm -r out/lib/tracer
exits 0 cubench measure out --restart --filter sound --threshold 10%
holds stdout "CUDA events"
