#!/usr/bin/env bash
# Killed, interrupted or out of room, cubench loses nothing and continues.
source "$(dirname "$0")/lib.sh"

cp "$fixtures/timed.cpp" .
printf '[[benchmark]]\nsources = "timed.cpp"\ngpu = false\ntime = "took ([0-9.]+) (ms)"\nargs = [8]\n' >cubench.toml
command=(cubench run --arch sm_90 --compile-rounds 1 --format json -t a=nvcc -t 'b=nvcc -DSCALE=2')
export TMPDIR=$work/tmp MY_TOKEN=hunter2
mkdir tmp

scenario killed timed.cpp cubench.toml
RANDOM=1
whole_lines() { [[ ! -e out/trials.jsonl ]] || head -n "$(wc -l <out/trials.jsonl)" out/trials.jsonl; }
for ((kills = 0; kills < 100;)); do
  before=$(whole_lines)
  status=0
  timeout --foreground -s KILL "0.$(printf %03d $((RANDOM % 250 + 1)))" "${command[@]}" -o out >stdout 2>stderr || status=$?
  [[ $status == 0 || $status == 137 || $status == 124 ]] || fail "it exited $status"
  [[ $status == 0 ]] || kills=$((kills + 1))
  [[ -e out ]] || continue
  exits 0 cubench report out --format json
  [[ $(whole_lines) == "$before"* ]] || fail "a finished trial was lost"
  whole_lines | jq -se '[.[].trial | select(.) | [.round, .variant]] | length == (unique | length)' >/dev/null || fail "a trial is there twice"
  [[ -e out/.unfinished ]] && continue
  json 'row("time"; "^time"; "b").verdict == "slower"'
  rm -r out
done
exits 0 "${command[@]}" -o out
json 'row("time"; "^time"; "b").verdict == "slower"'
eventually rmdir "$TMPDIR"
mkdir "$TMPDIR"

# Ctrl-C prints what is known and leaves no one behind. The fifth trial hangs.
scenario interrupted timed.cpp cubench.toml
cat >launch <<EOF
#!/bin/sh
sleep 600 &
echo \$! >>"$PWD/children"
[ "\$(wc -l <"$PWD/children")" != 5 ] || wait
exec "\$@"
EOF
chmod +x launch
echo "launcher = '$PWD/launch'" >>cubench.toml
set -m # a background job of a script would ignore SIGINT
"${command[@]}" -o stopped >stdout 2>stderr &
until [[ -e children && $(wc -l <children) == 5 ]]; do sleep 0.05; done
kill -INT $!
status=0 && wait $! || status=$?
[[ $status == 130 ]] || fail "Ctrl-C gave $status"
json 'row("time"; "^time"; "b") | .verdict == "undecided" and .ratio > 1.9'
none_lives children

# The trials of an unfinished run do not outlive an edit of the source.
sed -i 's/99.8, 100.2/9.98, 10.02/' timed.cpp
exits 0 "${command[@]}" -o stopped
holds stderr "earlier trials are now in"
json 'row("time"; "^time"; "a").value < 0.011'

# A write that is cut short in the middle of a trial; shortage.sh fills a real disk.
scenario cannot-write timed.cpp cubench.toml
exits 0 "${command[@]}" -o whole
! grep -rq hunter2 whole || fail "the run folder holds the environment"
(ulimit -f 2 && exits 3 cubench measure whole --restart --section code)
holds stderr "cannot write"
exits 0 cubench measure whole --format json
json 'row("time"; "^time"; "b").verdict == "slower"'

as_user=()
[[ $EUID != 0 ]] || as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
chmod a+rx "$work" . && chmod -R a+rX,a-w whole
exits 0 "${as_user[@]}" whole/cubench report whole
exits 3 "${as_user[@]}" whole/cubench measure whole --restart
holds stderr "Permission denied"
