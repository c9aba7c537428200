#!/usr/bin/env bash
# Rules, filters and the verdicts that rules rest on, from end to end.
# shellcheck disable=SC2016 # the scripts expand their variables
source "$(dirname "$0")/lib.sh"

timed='time = "(?<case>\\w+) took ([0-9.]+) (\\w+)"'

scenario rules-add-up
scripted '[ $SIDE = a ] && echo "x took 1.000 ms" || echo "x took 5.000 ms"' "$timed"
sed -i '1i fail_on = "time>3%"' cubench.toml
exits 1 cubench run --fail-on 'binary_size>50%' -o run --format json
json '[.gates[] | .rule + " " + .outcome] == ["time>3% tripped", "binary_size>50% passed"]'
exits 1 cubench report run --fail-on 'peak_memory>900%' --format json
json '.gates[0] | .rule == "time>3%" and .outcome == "tripped"'

scenario coarse-timer
scripted 'echo "x took 0.01 s"' "$timed"
exits 1 cubench run --fail-on 'time>3%' --format json
json '.gates[0].outcome == "unchecked" and (row("time"; "^x"; "b") | .verdict == "undecided" and .high > 1.48)'

scenario slow-tail
scripted 'echo >>'"$PWD"'/$SIDE; [ $SIDE$(($(wc -l <'"$PWD"'/b) % 4)) = b3 ] && t=50 || t=10; echo "x took $t.000 ms"' "$timed"
touch b
exits 1 cubench run --fail-on 'time>3%' --budget 20s --format json
json 'row("time"; "^x"; "b").verdict != "same"'

scenario slow-process
scripted '[ $SIDE = a ] || sleep 0.2; echo "x took 1.000 ms"' "$timed"
exits 1 cubench run --fail-on 'time>3%' --format json
json '.gates[0] | .outcome == "tripped" and (.reasons[0] | contains("(process)"))'
json '.summaries[1].text | contains("wall time")'

scenario filters
scripted 'echo "foo took 1.000 ms"; echo "bar took 2.000 ms"' "$timed"
exits 2 cubench run --filter fooo -o typo
holds stderr fooo
exits 0 cubench run --filter foo -o run --format json
json '[.rows[] | select(.metric == "time") | .item] | index("bar") == null'
exits 0 cubench measure run --filter bar --format json
json 'row("time"; "^bar"; "b").verdict == "same"'

scenario filter-by-benchmark
scripted "touch $PWD/started" 'name = "unwanted"'
printf '[[benchmark]]\nname = "wanted"\nsources = "quick.c"\ngpu = false\n' >>cubench.toml
echo 'int main(void) { return 0; }' >quick.c
exits 0 cubench run --filter wanted --threshold 90% -o run
exits 2 cubench measure run --filter wanted/typo
[[ ! -e started ]] || fail "a program ran that no filter chose"
exits 0 cubench measure run --filter unwanted
[[ -e started ]] || fail "a later filter did not start its program"

scenario slow-neighbour
scripted 'sleep 60' 'name = "slow"'
printf '[[benchmark]]\nname = "%s"\nsources = "quick.c"\ngpu = false\ntime = "(1.000) (ms)"\n' one two >>cubench.toml
printf '#include <stdio.h>\nint main(void) { puts("1.000 ms"); }\n' >quick.c
exits 3 cubench run --budget 6s --format json
json '.unmeasured == ["slow"] and [.rows[] | select(.item == "time" and .variant == "b") | .verdict] == ["same", "same"]'

scenario skipped-by-all
exits 0 cubench compare "$fixtures"/results/nvbench-skipped/{old,new}.json --fail-on 'time>50%' --format json
json '.gates[0] | .outcome == "passed" and (.reasons | any(contains("is left out")))'
