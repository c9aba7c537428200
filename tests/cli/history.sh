# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/lib.sh"

exits 2 cubench history
holds stderr "no run under results/"

# The dates, not the names, give the order.
"$fixtures/results/make-run" results/c day=1
"$fixtures/results/make-run" results/b day=2
"$fixtures/results/make-run" results/a day=3 scale=1.1 stack=600 'gpu="Other GPU"'
mkdir results/damaged
echo '{' >results/damaged/plan.json

exits 0 cubench history --format json
json '[.runs[].name] == ["c", "b", "a"] and (.warnings[0] | test("damaged"))'
exits 0 cubench history 'op1/*' --format json
json '[.rows[] | select(.variant == "nvcc") | .verdict] == [null, "same", "slower"]'
json '.rows[-1].note | test("GPU differs")'
exits 0 cubench history results kernel0 --metric stack --format csv
holds stdout "a,2027-01-03T12:00:00Z,code,demo,kernel0(float*),clang,stack,B,600,"
exits 0 cubench history 'op1/*'
holds stdout "+10.0% ["
exits 2 cubench history nothing
holds stderr "matches 'nothing'"

# One case of many is slower from the eighth run on.
for day in $(seq 12); do
  "$fixtures/results/make-run" "nightly/$day" "day=$day" cases=30 rounds=3 "slow=$((day >= 8 ? 27 : -1))"
done
exits 0 cubench history nightly --format json
json '[.changes[] | [.item, .run, .verdict]] == [range(2) | ["op27/plain/f32/1048576", "8", "slower"]]'
exits 0 cubench history nightly 'op*'
head -n 1 stdout | grep -q 'op27/plain' || fail "the change is not said first"
holds stdout "58 trends folded"
exits 0 cubench history nightly --filter '!op27*'
holds stdout "no change found"

# An upgrade changes a variant's default name, and its trend goes on. Stack is followed beside registers.
"$fixtures/results/make-run" upgrade/b 'variants=["nvcc", "clang-21"]' stack=0 rounds=0
"$fixtures/results/make-run" upgrade/a 'variants=["nvcc", "clang-22"]' rounds=0
exits 0 cubench history upgrade/b upgrade/a --format json
json '[.changes[] | [.variant, .metric, .before, .value]] == [["clang-22", "stack", 0, 544]]'
"$fixtures/results/make-run" other 'variants=["x", "y"]' rounds=0
exits 0 cubench history upgrade/b other
holds stdout "nothing was compared"

# Two runs of one round each tell nothing of their noise.
"$fixtures/results/make-run" once/1 rounds=1
"$fixtures/results/make-run" once/2 rounds=1 day=2 scale=1.3
exits 0 cubench history once 'op1/*'
tr -s ' \n' ' ' <stdout >line
holds line "no change found; 2 trends undecided"
