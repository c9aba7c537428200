#!/usr/bin/env bash
# What cubench makes of replay's findings, on a mock driver and a mock tracer.
source "$(dirname "$0")/lib.sh"

cat >k.cu <<'CUDA'
#include <unistd.h>
#include <cstring>
__global__ void k(float* x, int n) { x[n] *= 3; }
int main(int, char** argv) { return execl("/bin/sh", "sh", "fake_tracer.sh", std::strstr(argv[0], "-000/") ? "a" : "b", nullptr); }
CUDA
cp "$fixtures/fake_tracer.sh" .
printf '[[benchmark]]\nsources = "k.cu"\ninputs = "fake_tracer.sh"\n' >cubench.toml
exits 0 build_once -t a=nvcc -t 'b=nvcc -fmad=false' -o built
[[ -f built/lib/tracer/libcubench_tracer.so ]] || skip "no CUPTI"
[[ -s built/lib/tracer/replay-sm_90.cubin ]] || fail "replay's kernels were not built"
fake_driver

# measure_with MODE STATUS [OPTION...]: in a scenario of its own; $edit changes the plan.
measure_with() {
  scenario "$1-$((++scenarios))" built
  jq "${edit:-.}" built/plan.json >plan && mv plan built/plan.json
  : >log
  MODE=$1 LOG=$PWD/log exits "$2" cubench measure built --format json "${@:3}"
}
scenarios=0
processes() { [[ $(tr '\n' , <log) == "$1" ]] || fail "the processes were $(tr '\n' , <log), not $1"; }
kernel() { json "row(\"$1\"; \"^k\"; \"b\") | $2"; }
fell_back() { kernel time ".method == \"process\" and .verdict == \"slower\" and (.note | contains(\"$1\"))"; }
other_macro='.variants[1].flags = ["-DN=2"]'

measure_with none 0 --fail-on 'output>identical'
processes "b ,a held,"
kernel time '.method == "replay" and .verdict == "slower" and (.ratio - 1.1 | fabs) < 1e-6'
kernel output '.verdict == "identical"'
json 'row("time"; "all kernels"; "b").verdict == "slower" and (.summaries[1].text | endswith("all answers right"))'

measure_with none 0 --method process
fell_back ""
lacks log held
exits 2 cubench measure built --method replays
holds stderr "write auto, replay or process"

measure_with close 1 --fail-on 'output>identical' --fail-on 'output>close'
json '[.gates[].outcome] == ["tripped", "passed"]'
kernel output '.verdict == "close" and .note == "25% of the values in argument 1 (f32) differ, by up to 2e-07 of their size"'

measure_with wrong 1
processes "b ,a held,"
kernel time '.verdict == "wrong" and .value == null and .ratio == null'
json 'row("time"; "process"; "b").verdict == "wrong" and .summaries[1].verdicts == {wrong: 1}'
exits 0 cubench explain built k --no-build
holds stdout "[3] 1 → 2"

# Other results are not wrong where the sources differ, or are meant to.
edit=$other_macro measure_with wrong 0
fell_back "write other results"
edit='.benchmarks[0].may_differ = true' measure_with wrong 0
fell_back "write other results"

# At another revision, a kernel with the same code and launches is not timed again.
other_revision='.variants[1].spec = .variants[0].spec + {name: "b", rev: "topic"}'
edit=$other_revision measure_with as_fast 0 --fail-on 'time>100%' --fail-on 'output>identical'
processes "b ,a ,"
kernel time '.verdict == "same" and (.note | contains("unchanged"))'
edit=$other_revision measure_with other_shape 0
fell_back "launch it differently"
edit=$other_revision measure_with none 0 # its data has made it slower
fell_back ""

measure_with waits 0
fell_back "the GPU waits"
[[ $(grep -c held log) == 1 ]] || fail "replay was tried again"
measure_with waits 0 --method replay
processes "b ,a held,"
kernel time '.verdict == "undecided"'

# The baseline is not blamed for what replay does to its process.
measure_with hang 0
fell_back "did not end"
measure_with disturbed 0
fell_back "failed while"
measure_with fault 1
kernel time '.verdict == "failed" and (.note | contains("faults"))'
json 'row("time"; "^k"; "a").verdict == "baseline"'
edit='.benchmarks[0].compare = "sum .*"' measure_with garbled 0
processes "b ,a held,a ,"

measure_with other_shape 0 --fail-on 'output>identical'
fell_back "launch it differently"
kernel output '.verdict == "identical" and .method == "process"'
edit=$other_macro measure_with other_copy 1
kernel output '.verdict == "wrong" and (.note | contains("copy 1 to the host"))'
edit="$other_macro | .benchmarks[0].may_differ = true" measure_with other_copy 1 --fail-on 'output>close'
fell_back "launch it differently"
json '.gates[0].outcome == "unchecked" and .unchecked == ["k"]'
edit=$other_macro measure_with random_copy 0
kernel output '.verdict == "unstable"'

measure_with long 0 --budget 3s
kernel time '.verdict == "slower" and (.note | contains("partial"))'
json '.unchecked == ["k"] and ([.rows[] | select(.item == "(process)")] == [])'
MODE=none LOG=$PWD/log exits 0 cubench measure built --budget 60s --format json
kernel time '.verdict == "slower" and (.note | contains("partial") | not)'
