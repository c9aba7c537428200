#!/usr/bin/env bash
# A run of format 1, measured on an H100, opens whole; the manual's tables are those of the published run.
source "$(dirname "$0")/lib.sh"

exits 0 cubench report "$fixtures/format-1" --format json
json '.machine.gpu == "NVIDIA H100 80GB HBM3" and .variants[1].flags == ["-DWORK_SCALE=1.02"]'
json '[.rows[] | select(.metric == "time" and .variant == "b") | .verdict == "slower" and .rounds >= 9] | length == 6 and all'
json 'row("time"; "^assign"; "a").value | . > 395e-6 and . < 402e-6'
json 'row("registers"; "^assign"; "a").value == 56 and row("code"; "^assign"; "b").verdict == "identical"'
json 'row("cpu_time"; "scan.cu"; "a").value > 1 and row("ceiling_share"; "^copy"; "a").value > 0.9'
json '.variants[0].libraries | any(test("libcupti"))'

CUBENCH=$build/cubench exits 0 "$repo/scripts/publish" --check
