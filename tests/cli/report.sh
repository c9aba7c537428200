# shellcheck shell=bash source-path=SCRIPTDIR
# Selection, exit status and colour, from a stored run. tests/unit/report_test.cpp has the formats' content.
source "$(dirname "$0")/lib.sh"
"$fixtures/results/make-run" good
"$fixtures/results/make-run" bad wrong=true
"$fixtures/results/make-run" built rounds=0

exits 0 cubench report good --format json
json '.rows[0] | keys_unsorted[:12] | join(",") == "section,benchmark,item,variant,metric,unit,value,ratio,low,high,verdict,note"'
rows=$(jq '.rows | length' stdout)
exits 0 cubench report good --format csv
[[ $(wc -l <stdout) == $((rows + 1)) ]] || fail "CSV and JSON differ in their rows"

exits 0 cubench report good --format json --baseline clang --metric time --filter 'op0*'
json '(.rows | length) == 2 and row("time"; ""; "nvcc").verdict == "faster" and .summaries[0].cases == 1'
exits 0 cubench report good --format json --section runtime --sort value
json '.rows[0].item | startswith("op5")'
exits 0 cubench report good --format json --metric regs
json '[.rows[].metric] | unique == ["registers"]'
exits 2 cubench report good --metric regsters
holds stderr "did you mean registers"

exits 1 cubench report bad --section code
holds stdout "Outside this selection"
exits 1 cubench report good --format json --fail-on 'time>3%'
holds stderr "tripped"

exits 0 cubench report built
holds stdout "stack 0 → 544 B"
grep -q '^Run time was not measured.*cubench measure built$' stdout || fail "the note is not one line"
lacks stdout "answers right"

exits 3 bash -c 'cubench report good >/dev/full'

on_terminal() { script -qec "$*" /dev/null </dev/null; }
exits 0 cubench report good
lacks stdout $'\e['
exits 0 on_terminal env TERM=xterm NO_COLOR= cubench report good
holds stdout $'\e[31mslower'
exits 0 on_terminal env TERM=xterm NO_COLOR=1 cubench report good
lacks stdout $'\e['
