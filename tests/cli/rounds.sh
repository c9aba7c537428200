#!/usr/bin/env bash
# The scheduler, on real host programs.
source "$(dirname "$0")/lib.sh"

cp "$fixtures/timed.cpp" .
config() { printf '[[benchmark]]\nsources = "timed.cpp"\ngpu = false\ntime = "took (-?[0-9.]+) (ms)"\nargs = [%s]\n' "$1" >cubench.toml; }
run() { cubench run --arch sm_90 --compile-rounds 1 --format json -t a=nvcc "$@"; }
trials() { jq -s '[.[].trial | select(.)]' "$1/trials.jsonl" >stdout; }

scenario verdicts timed.cpp
config 0
exits 1 run -t b=nvcc -t 'c=nvcc -DSCALE=1.02' -t 'd=nvcc -DSCALE=0.5' -t 'e=nvcc -DSCALE=-1' -o out
json '[row("time"; "^time"; ("b", "c", "d", "e")).verdict] == ["same", "slower", "faster", "wrong"]'
json 'row("time"; "^time"; "c") | .low < .ratio and .ratio < .high and .low > 1.015 and .high < 1.025'
json 'row("time"; "^time"; "e") | .value == null and .ratio == null'
trials out
json 'map(select(.variant == "e")) | length == 1'
json 'group_by(.round) | length == 10 and (map(map(.variant)) | unique | length > 3)'
before=$(cksum out/trials.jsonl)
exits 1 cubench measure out
[[ $(cksum out/trials.jsonl) == "$before" ]] || fail "a decided run was measured again"

# The seed fixes the order.
jq -c '.trial.variant' out/trials.jsonl >order
exits 1 cubench measure out --restart
jq -c '.trial.variant' out/trials.jsonl | cmp -s - order || fail "the same seed gave another order"
exits 1 cubench measure out --restart --seed 2
! jq -c '.trial.variant' out/trials.jsonl | cmp -s - order || fail "another seed gave the same order"

# A rule keeps the case in until it is decided.
scenario rules timed.cpp
config 0
exits 1 run -t 'c=nvcc -DSCALE=1.02' --fail-on 'time>1.95%' --budget 60s
json '.gates[0].outcome == "tripped"'
exits 0 run -t 'c=nvcc -DSCALE=1.02' --fail-on 'time>3%'

# A budget that affords a few rounds gives estimates; one that affords none is no pass.
scenario budget timed.cpp
config 500
exits 0 run -t 'c=nvcc -DSCALE=2' --budget 4s -o short
json 'row("time"; "^time"; "c") | .verdict == "undecided" and .ratio > 1.9 and (.note | test("more rounds"))'
exits 3 run -t b=nvcc --budget 0.2s
holds stderr "larger --budget"

echo >>short/bin/0000-001/program
exits 2 cubench measure short
holds stderr "has changed since it was built"
