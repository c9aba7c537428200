# shellcheck shell=bash source-path=SCRIPTDIR
# Real H100 files: a1 and a2 are one build, and c1 does 2% more work. The sixth case is the 11 µs one.
source "$(dirname "$0")/lib.sh"
results=$fixtures/results

for tool in gb nvb; do
  exits 0 cubench compare "$results/${tool}"_{a1,a2,c1}.json --format json
  json '[.rows[] | select(.variant | endswith("a2")) | .verdict] | length == 6 and all(. == "same" or . == "undecided")'
  json '[.rows[] | select(.variant | endswith("c1")) | .verdict][:5] | all(. == "slower")'
  exits 0 cubench compare "$results/${tool}"_{a1,a2}.json --fail-on 'time>8%'
  lacks stdout "answers right"
done
exits 1 cubench compare "$results"/gb_{a1,c1}.json --fail-on 'time>1%'
holds stdout "tripped"
exits 0 cubench compare "old=$results/gb_a1.json" "new=$results/gb_c1.json" --baseline new --format json
json 'row("time"; "^copy"; "old").verdict == "faster"'

sed 's/H100 80GB HBM3/A100/' "$results/nvb_a2.json" >other.json
exits 0 cubench compare "$results/nvb_a1.json" other.json
head -n 4 stdout >top
holds top "The GPU differs"

exits 2 cubench compare "$results"/{gb,nvb}_a1.json
holds stderr "no case in common"
exits 2 cubench compare "$results/gb_a1.json" missing.json
holds stderr "missing.json"
exits 2 cubench compare "$results/gb_a1.json"

# Stored runs are matched variant by variant, their kernels too.
"$results/make-run" monday
"$results/make-run" tuesday day=2 scale=1.05 stack=600 'driver="590.2"'
exits 0 cubench compare monday tuesday --format json
json '[.rows[] | select(.metric == "time" and .variant == "tuesday") | .verdict] | length == 12 and all(. == "slower")'
json '.warnings[0] | test("driver differs: 580.1 in monday, 590.2 in tuesday")'
exits 1 cubench compare monday tuesday --fail-on 'stack>+8'
holds stdout "544 → 600"
exits 0 cubench compare monday:nvcc tuesday:clang --format json
json 'row("time"; "^op0"; "tuesday:clang").ratio | . > 1.13 and . < 1.14'
exits 2 cubench compare monday "$results/gb_a1.json"
holds stderr "monday:nvcc"
exits 2 cubench compare monday tuesday:gcc
holds stderr "there are: nvcc, clang"

# A report is a baseline in one file, packed or not.
cubench report monday --format json | gzip >monday.json.gz
exits 0 cubench compare monday.json.gz tuesday --format json
json '.baseline == "monday" and ([.rows[] | select(.metric == "time" and .verdict == "slower")] | length == 12)'
exits 1 cubench compare monday.json.gz:clang tuesday:clang --fail-on 'stack>+8'
holds stdout "544 → 600"
exits 0 cubench compare monday.json.gz monday --fail-on 'stack>+8' --fail-on 'time>3%'
exits 0 cubench compare monday.json.gz monday --fail-on 'code>identical'
exits 1 cubench compare monday.json.gz:clang tuesday:clang --fail-on 'code>identical' --format json
json '.summaries[1].kernels == {different: 1, identical: 2}'
exits 0 cubench compare monday.json.gz tuesday:clang
holds stdout "as in monday.json.gz:nvcc"
head -c 900 monday.json.gz >cut.gz
exits 2 cubench compare cut.gz monday
holds stderr "cut short"

# nccl-tests and nvbandwidth need no pattern to be benchmarks.
scenario transfers
sed 's/12 FAILED/0 OK/; s/ 12$/ 0/' "$results/nccl.log" >a.log
sed 's/20.00/30.00/' a.log >b.log
cat >main.c <<'END'
#include <stdlib.h>
const char* footer[] = {"Out of bounds values", "Avg bus bandwidth"};
int main(void) { return system("cat $SIDE.log"); }
END
printf '[[variant]]\nname = "%s"\ntoolchain = "nvcc"\nenv = { SIDE = "%s" }\n' a a b b >cubench.toml
printf '[[benchmark]]\nsources = "main.c"\ninputs = ["a.log", "b.log"]\ngpu = false\n' >>cubench.toml
exits 0 cubench run --arch sm_90 --compile-rounds 1 --format json
json 'row("time"; "in-place/65536"; "b").verdict == "slower" and .summaries[1].verdicts == {slower: 1, same: 5}'
json '.unchecked == []'
