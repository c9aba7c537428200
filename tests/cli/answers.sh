#!/usr/bin/env bash
# What a variant prints is held against what the baseline prints, with no key that asks for it.
source "$(dirname "$0")/lib.sh"

# prints STATUS BASELINE VARIANT [TOML LINES]
prints() {
  scenario "case$((++cases))"
  scripted "[ \$SIDE = a ] && printf '$2\n' || printf '$3\n'" "${4:-}"
  exits "$1" cubench run --threshold 90% --budget 1s -o run --format json
}
cases=0
is_wrong() {
  prints 1 "$@"
  json 'row("time"; "process"; "b").verdict == "wrong" and (.summaries[1].text | contains("all answers right") | not)'
}

is_wrong 'add PASSED\nmul PASSED' 'add PASSED\nmul Failed'
is_wrong '10/10 PASSED' '7/10 PASSED'
is_wrong 'Verification: fine' 'Verification: kaputt'
is_wrong 'sum 1.5' 'sum -nan'
is_wrong 'crc a3f0e5b' 'crc a3f0e7b' 'compare = "crc (.*)"'

prints 0 'took 1.5 ms, sum 2.000001\nPASS' 'took 900 us, sum 2.000002\nPASS'
json '.differing == [] and (.summaries[1].text | contains("all answers right"))'

prints 0 'tile 16\nPASS' 'tile 32\nPASS'
json '.differing | length == 1'
exits 0 cubench report run
holds stdout 'tile 32'

prints 0 'done' 'done'
json '.unchecked == ["main"] and (.summaries[1].text | contains("all answers right") | not)'
