#!/usr/bin/env bash
# The checks that the other tests rely on can fail.
source "$(dirname "$0")/lib.sh"

refused() { ! ("$@") 2>/dev/null || fail "this passed: $*"; }

: >stdout
refused json true
echo '{"rows": [], "a": [true, false]}' >stdout
json '.a[0]'
refused json false
refused json '.a | reverse[]'
refused json empty
refused json 'row("time"; "x"; "a")'
echo 'no JSON' >stdout
refused json true

lacks stdout absent
refused lacks stdout JSON
refused lacks missing absent
refused holds missing absent
refused exits 0 false
