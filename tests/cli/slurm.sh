#!/usr/bin/env bash
# Building and measuring through a real Slurm gives the local run's verdicts.
# shellcheck source-path=SCRIPTDIR source-path=SCRIPTDIR/..
source "$(dirname "$0")/lib.sh"
source "$tests/fixtures/waiters.sh"
source "$tests/fixtures/cluster.sh"
cluster_tools || skip "Slurm or munge is not installed"
trap 'stop_cluster; rm -rf "$work"' EXIT
start_cluster "$work/cluster" MaxArraySize=3

{ waiter_variants; waiters host 6 10 'gpu = false'; } >cubench.toml

exits 2 cubench run --partition both
holds stderr "need --slurm"
for option in --array=1-9 --job-n=x --wait -pboth script.sh --export=ALL,TOKEN=secret; do
  exits 2 cubench run --slurm --sbatch="$option"
  holds stderr "--sbatch"
done
exits 2 env PATH="$build" cubench run --slurm
holds stderr "sbatch is not on PATH"
[[ ! -e results ]] || fail "bad options left a run folder"

# Neither the folder's name nor an option is read by a shell or as a pattern. Four shards need two arrays.
# shellcheck disable=SC2016
out='a %j "$(touch ran)" run' comment='$(touch ran); b'
exits 0 cubench build --slurm --detach --shards 4 --compile-rounds 1 -o "$out" --time 7 --sbatch "--comment=$comment"
[[ $(squeue --noheader --array --states=all --format='%K %l %k' | sort) == \
  "$(printf "%s 7:00 $comment\n" 0 0 1 2)" ]] || fail "the queue holds $(squeue --array --states=all)"
exits 2 cubench measure "$out"
holds stderr "has jobs in Slurm"
exits 0 cubench build --slurm --compile-rounds 1 -o "$out" --format json
lacks stderr Submitted
json '[.rows[] | select(.metric == "binary_size" and .item == "(link)" and .value > 0)] | length == 12'
[[ -f $out/slurm/001/2.log && -z $(find . -name ran) ]] || fail "a name was interpreted"

cp -r "$out" local
exits 0 cubench measure local --format json
verdicts stdout >expected
[[ $(cut -d' ' -f2 expected | xargs) == "same slower faster same slower faster" ]] || fail "$(<expected)"

exits 2 cubench measure "$out" --slurm --partition nowhere
holds stderr "nvalid partition"
exits 0 cubench measure "$out" --slurm --shards 4 --format json
verdicts stdout | diff expected - || fail "the verdicts are not the local ones"
json '(.shards | length == 4 and ([.[].benchmarks[]] | length == 6)) and ([.shards[].host] | unique == ["one", "two"])'
exits 0 cubench report "$out"
holds stdout "Measured on two: host"
exits 0 cubench measure "$out" --slurm
lacks stderr Submitted

# A GPU benchmark asks for a GPU, and one for several GPUs gets its node's all. Variables that would hide our
# jobs from squeue do not.
fake_driver
{ waiter_variants; waiters single 1 0; waiters multi 1 0 'multi_gpu = true'; } >gpu.toml
rm events
exits 0 env FAKE_GPUS=2 SQUEUE_PARTITION=none cubench run gpu.toml --slurm --compile-rounds 1 -o gpu --format json
lacks stderr Shard
json '.shards | length == 2 and all(.gpu == "Fake GPU" and (.gpu_uuid | startswith("GPU-")))'
[[ $(grep begin events | sort -u | xargs) == "begin multi0 0,1 begin single0 0" ]] || fail "$(sort -u events)"
