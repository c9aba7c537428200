#!/usr/bin/env bash
# Lost nodes, lost jobs and a lost cubench lose no trial and count none twice; Ctrl-C cancels only our jobs.
# shellcheck source-path=SCRIPTDIR source-path=SCRIPTDIR/..
source "$(dirname "$0")/lib.sh"
source "$tests/fixtures/waiters.sh"
source "$tests/fixtures/cluster.sh"
cluster_tools || skip "Slurm or munge is not installed"
trap 'jobs -pr | grep -x "${waiting-none}" | xargs -r kill || true; stop_cluster; rm -rf "$work"' EXIT
start_cluster "$work/cluster"

# While ./hold exists, each benchmark stops in its third round. $5 is its name.
cat >gate <<END
while [ -e "$work/hold" ] && [ "\$(grep -c "end \$5" "$work/events")" -ge 5 ]; do sleep 0.05; done
exec "\$@"
END
{ waiter_variants; waiters host 2 0 'gpu = false' "launcher = ['sh', '$work/gate']"; } >cubench.toml
exits 0 cubench build --compile-rounds 1 -o built
cp -r built local
exits 0 cubench measure local --format json
verdicts stdout >expected

hold() { : >events && touch hold; }
both_are_held() { [[ $(grep -c end events) == 10 ]]; }
# start RUN: measures a new copy in the background, until both its shards are held.
start() {
  cp -r built "$1"
  hold
  env --default-signal=INT cubench measure "$1" --slurm --format json >stdout 2>stderr &
  waiting=$!
  eventually both_are_held
}
has_local_verdicts() {
  verdicts stdout | diff expected - || fail "the verdicts are not the local ones"
  json '[.rows[] | select(.verdict == "failed")] == []'
}
job_on() { squeue --noheader --nodelist="$1" --format=%i; }
is_free() { [[ -z $(job_on "$1") ]]; }

# A node goes silent midway, and is declared down.
start lost
victim=$(task_on two)
kill -STOP "$victim"
kill -KILL "${cluster_pids[two]}"
scontrol update nodename=two state=down reason=test
eventually grep -q "ended as NODE_FAIL" stderr
# Its task comes back to life, as after a network fault, and finds that it is no longer wanted.
kill -CONT "$victim"
rm hold
wait $waiting || fail "it did not outlast the node"
has_local_verdicts
eventually grep -q "was withdrawn" lost/slurm/001/*.log
json '[.shards[].host] | sort == ["one", "one", "two"]'
# Rounds that two files hold count once.
cp lost/trials-001-0000.jsonl lost/trials-copy.jsonl
exits 0 cubench report lost --format json
has_local_verdicts
json '.shards | length == 3'
start_node two
eventually nodes_are_idle

# A node dies with its task, whose last line is cut short.
start killed
kill -KILL "${cluster_pids[two]}" "$(task_on two)"
printf '{"trial":{"bench' >>"$(grep -l '"host":"two"' killed/trials-*)"
scontrol update nodename=two state=down reason=test
rm hold
wait $waiting || fail "it did not outlast the node"
has_local_verdicts
start_node two
eventually nodes_are_idle

# One task is pre-empted, and cubench itself is killed. The same command finishes the run.
start preempted
kill -KILL $waiting
scancel "$(job_on one)"
eventually is_free one
rm hold
exits 2 cubench measure preempted --slurm --restart
holds stderr "has jobs in Slurm"
exits 0 cubench measure preempted --slurm --format json
holds stderr "ended as CANCELLED"
holds stderr "with 1 shard"
has_local_verdicts

# Ctrl-C spares another job of ours, and so does cancelling a copy of the run.
eventually queue_is_empty
other=$(sbatch --parsable --hold --job-name=cubench --output=/dev/null --wrap=true)
only_other_is_left() { [[ $(squeue --noheader --format=%i) == "$other" ]]; }
start interrupted
cp -r interrupted copy
exits 0 cubench measure copy --cancel
[[ $(squeue --noheader --states=running | wc -l) == 2 ]] || fail "a copy cancelled the original's jobs"
kill -INT $waiting
status=0
wait $waiting || status=$?
[[ $status == 130 ]] || fail "Ctrl-C gave status $status"
eventually only_other_is_left
exits 0 cubench report interrupted --format json
json '[.rows[] | select(.metric == "time" and .variant == "new") | .verdict] | unique == ["undecided"]'

# Detached jobs that Slurm requeues go on by themselves.
hold
exits 0 cubench measure interrupted --slurm --detach
holds stderr "cubench measure interrupted --slurm"
eventually both_are_held
scontrol requeue "$(squeue --noheader --states=running --format=%F | head -n 1)_0"
eventually grep -q interrupted interrupted/slurm/002/0.log
rm hold
eventually only_other_is_left
exits 0 cubench measure interrupted --slurm --format json
lacks stderr Submitted
has_local_verdicts
json 'any(.shards[]; .name == "002-0000r1")'

# A shard that cannot work is given up with its cause, and the rest is reported.
cp -r built broken
echo >>broken/bin/0001-000/program
exits 3 cubench measure broken --slurm --format json
holds stderr "gave up after 4 tries"
holds stderr "has changed since it was built"
json '.unmeasured == ["host1"]'
