#!/usr/bin/env bash
# Lost nodes, lost jobs and a lost cubench lose no trial and count none twice; Ctrl-C cancels only our jobs.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/lib.sh"
source "$tests/fixtures/waiters.sh"
source "$tests/fixtures/cluster.sh"
cluster_tools || skip "Slurm or munge is not installed"
trap 'kill ${waiting-} 2>/dev/null || true; stop_cluster; rm -rf "$work"' EXIT
start_cluster "$work/cluster"

{ waiter_variants; waiters host 2 120 'gpu = false'; } >cubench.toml
exits 0 cubench build --compile-rounds 1 -o built
cp -r built local
exits 0 cubench measure local --format json
verdicts stdout >expected

# start RUN: measures a new copy in the background, until both its shards have written a trial.
start() {
  cp -r built "$1"
  env --default-signal=INT cubench measure "$1" --slurm --format json >stdout 2>stderr &
  waiting=$!
  eventually both_write "$1"
}
both_write() { [[ $(grep -ls '"trial"' "$1"/trials-*.jsonl | wc -l) == 2 ]]; }
has_local_verdicts() {
  verdicts stdout | diff expected - || fail "the verdicts are not the local ones"
  json '[.rows[] | select(.verdict == "failed")] == []'
}
job_on() { squeue --noheader --nodelist="$1" --format=%i; }

# A node dies with all its processes.
start lost
mapfile -t victims < <(job_processes two)
((${#victims[@]} > 0)) || fail "nothing runs on node two"
kill -STOP "${victims[@]}" 2>/dev/null || true # a waiter may have ended meanwhile
kill -KILL "${cluster_pids[two]}"
scontrol update nodename=two state=down reason=test
eventually grep -q "ended as NODE_FAIL" stderr
# Its processes come back to life, as after a network fault, and find that they are no longer wanted.
kill -CONT "${victims[@]}" 2>/dev/null || true
wait $waiting || fail "it did not outlast the node"
has_local_verdicts
holds <(cat lost/slurm/001/*.log) "was withdrawn"
json '[.shards[].host] | sort == ["one", "one", "two"]'
# Rounds that two files hold count once.
cp lost/trials-001-0000.jsonl lost/trials-copy.jsonl
exits 0 cubench report lost --format json
has_local_verdicts
json '.shards | length == 3'
start_node two
eventually nodes_are_idle

# One task is pre-empted, and cubench itself is killed. The same command finishes the run.
start preempted
kill -KILL $waiting
scancel "$(job_on one)"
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
exits 0 cubench measure interrupted --slurm --detach
holds stderr "cubench measure interrupted --slurm"
eventually test -s interrupted/trials-002-0000.jsonl
scontrol requeue "$(squeue --noheader --states=running --format=%F | head -n 1)_0"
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
