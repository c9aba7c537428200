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
