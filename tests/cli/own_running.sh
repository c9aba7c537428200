#!/usr/bin/env bash
# Programs' own timing and checks, from end to end, on host code.
source "$(dirname "$0")/lib.sh"

mkdir tool
cat >tool/tool.c <<'END'
#include <stdio.h>
int main(void) { return printf("%d\n", SPEED) < 0; }
END
# The tool's rule does not say that it needs ready.h, so it builds only with one job.
cat >tool/Makefile <<'END'
all: ready.h tool
ready.h:
	sleep 0.3; touch $@
tool: tool.c
	$(CC) -include ready.h $< -o $@
END
touch tool/second.c
echo 'from a file' >data.txt
# benchmark NAME SCRIPT [TOML LINES]: $speed is 10 under the baseline and 20 under the other variant.
benchmark() {
  # shellcheck disable=SC2016 # the script expands it
  printf 'speed=$(./tool)\n%s\n' "$2" >"tool/$1.sh"
  printf '[[benchmark]]\nname = "%s"\nmake = "tool"\ngpu = false\nrun = "sh %s.sh"\n%s\n' "$1" "$1" "${3:-}" >>cubench.toml
}
# shellcheck disable=SC2016 # the scripts expand them
{
  benchmark timed 'echo "a: $speed ms"; echo "b: 1.000 s"; echo "b: 3.000 s"' "time = '(?<case>\w): ([\d.]+) (\w+)'"
  benchmark says-fail '[ $speed = 10 ] && echo PASS || echo "Test 0 FAILED"'
  benchmark status '[ $speed = 10 ]'
  benchmark pass 'echo "speed $speed"' 'pass = "speed 10"'
  benchmark near 'echo "sum 1.000$speed"' $'compare = \'sum (.*)\'\ntolerance = 1e-3'
  benchmark far 'echo "sum 1.$speed"' $'compare = \'sum (.*)\'\ntolerance = 1e-3'
  benchmark file '[ $speed = 20 ] || echo 1 >out; touch out' 'compare_file = "out"'
  benchmark given 'echo "$1, $WORD, $LAUNCHED, $(cat)"' 'args = ["an argument"]
env = { WORD = "a variable" }
launcher = "env LAUNCHED=launched"
stdin = "data.txt"
pass = "^an argument, a variable, launched, from a file$"'
}
variants=(-t 'a=nvcc -DSPEED=10' -t 'b=clang-22 -DSPEED=20' --arch sm_90 --compile-rounds 1)

exits 1 cubench run "${variants[@]}" -j 2 --threshold 50% --budget 10s -o 'my run' --format json
cell() { json "[.rows[] | select(.metric == \"time\" and .benchmark == \"$1\" and .variant == \"b\")] | $2"; }
cell timed '.[0] | .item == "a" and .value == 0.02 and .ratio == 2 and .verdict == "slower"'
cell timed '.[1] | .item == "b" and .value == 2 and .verdict == "same"'
cell says-fail '.[0] | .verdict == "wrong" and .note == "it printed: Test 0 FAILED" and .value == null'
cell status '.[0] | .verdict == "failed" and .note == "exited with status 1"'
cell pass '.[0].verdict == "wrong"'
cell near '.[0].value > 0'
cell far '.[0] | .verdict == "wrong" and (.note | contains("1.20"))'
cell file '.[0].verdict == "wrong"'
cell given '.[0].value > 0'
json '.unchecked == ["status", "timed"]'

# A budget that affords few rounds holds, and the estimates are shown. The run lies inside the project.
scenario inside
mkdir tool && cp "$work"/tool/{tool.c,second.c,Makefile} tool/
benchmark long 'sleep 0.5'
mv cubench.toml tool
sed -i 's/make = "tool"/make = "."/' tool/cubench.toml
exits 0 cubench build tool "${variants[@]}" -j 1 -o tool/run
[[ $(find tool/run -name Makefile | wc -l) == 2 ]] || fail "the run folder was copied into itself"
start=$SECONDS
exits 0 cubench measure tool/run --budget 3.9s --format json
((SECONDS - start <= 5)) || fail "it overran its budget"
cell long '.[0] | .verdict == "undecided" and .value >= 0.5 and .ratio > 0'

# Google Benchmark's names hold what its filter would read as a pattern.
scenario google-benchmark
cat >cases.cpp <<'END'
#include <benchmark/benchmark.h>
#include <random>
void pretend(benchmark::State& state) {
  for (auto _ : state) state.SetIterationTime(SPEED * 1e-3);
}
void refuse(benchmark::State& state) { state.SkipWithError("no luck"); }
BENCHMARK(pretend)->Name("f<int[2]>{a+b}(c)")->UseManualTime()->Iterations(2);
BENCHMARK(refuse);
void wander(benchmark::State& state) {
  for (auto _ : state) state.SetIterationTime(1e-3 + std::random_device()() % 1000 * 1e-7);
}
BENCHMARK(pretend)->Name("twin")->UseManualTime()->Iterations(2);
BENCHMARK(wander)->Name("twin")->UseManualTime()->Iterations(2);
BENCHMARK_MAIN();
END
printf '[[benchmark]]\nsources = ["cases.cpp"]\ngpu = false\n' >cubench.toml
exits 1 cubench run "${variants[@]}" -o cases --budget 5s --format json
cell cases '.[0] | (.item | startswith("f<int[2]>{a+b}(c)")) and .verdict == "slower" and (.ratio - 2 | fabs) < 1e-9'
cell cases '.[1] | .verdict == "failed" and .note == "no luck"'
cell cases '.[3] | (.item | endswith(" #2")) and .value > 0'

# A main may come from an object among the flags, as NVBench's does.
scenario main-in-object
echo 'int work(void); int main(void) { return work(); }' | cc -x c -c - -o entry.o
echo 'int work(void) { return 0; }' >work.c
printf '[[benchmark]]\nsources = "work.c"\nflags = "entry.o"\ngpu = false\n' >cubench.toml
exits 0 cubench run "${variants[@]}" --threshold 90% --format json
cell work '.[0].value > 0'
