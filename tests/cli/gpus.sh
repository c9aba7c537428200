#!/usr/bin/env bash
# Several GPUs, on a mock driver: who runs where, and who waits for whom.
# shellcheck source-path=SCRIPTDIR source-path=SCRIPTDIR/..
source "$(dirname "$0")/lib.sh"
source "$tests/fixtures/waiters.sh"
fake_driver
export FAKE_GPUS=4

{ waiter_variants; waiters single 4 15; waiters multi 1 10 'multi_gpu = true'; } >cubench.toml
exits 0 cubench build --compile-rounds 1 -o out
cp -r out second

measure() {
  rm -f events
  exits 0 cubench measure out --restart --format json "$@"
}
# The cards that programs were given, by the start of their UUIDs.
cards_of() { awk -v name="^$1" '$2 ~ name { print $3 }' events | tr , '\n' | cut -c1-8 | sort -u | xargs; }
# The most programs that ran at once, among the lines that match.
most_at_once() { grep -- "$1" events | awk '{ n += $1 == "begin" ? 1 : -1; if (n > most) most = n } END { print most }'; }
multi_ran_alone() {
  awk '{ n[$2 ~ /^multi/] += $1 == "begin" ? 1 : -1 } n[1] > 1 || (n[0] && n[1]) { exit 1 }' events ||
    fail "a multi_gpu benchmark shared the host"
}

measure --gpus 1,3
[[ $(verdicts stdout | cut -d' ' -f2 | xargs) == "same slower faster same same" ]] || fail "$(verdicts stdout)"
[[ $(cards_of single) == "GPU-0100 GPU-0300" && $(cards_of multi) == "GPU-0100 GPU-0300" ]] || fail "$(sort -u events)"
[[ $(grep begin events | sort -u | wc -l) == 5 ]] || fail "a benchmark moved between GPUs"
[[ $(most_at_once single) == 2 && $(most_at_once 'single.*GPU-01') == 1 ]] || fail "not one program on each GPU"
multi_ran_alone
json '.shards | length == 2 and ([.[].benchmarks[]] | length == 5)'
exits 0 cubench report out
holds stdout "Fake GPU (GPU-03000000): single"

# Numbers count among the visible GPUs.
CUDA_VISIBLE_DEVICES=3,2 measure --gpus all
[[ $(cards_of '') == "GPU-0200 GPU-0300" ]] || fail "$(sort -u events)"
CUDA_VISIBLE_DEVICES=3,2 measure --gpus 1
[[ $(cards_of '') == GPU-0200 ]] || fail "$(sort -u events)"
exits 2 env CUDA_VISIBLE_DEVICES=3,2 cubench measure second --gpus 2
holds stderr "does not name one visible GPU"
exits 2 cubench measure second --gpus ,
FAKE_MIG=1 measure --gpus MIG-0201
[[ $(cards_of '') == MIG-0201 ]] || fail "$(sort -u events)"

# A benchmark continues on the GPU where it began, and on no other.
measure --gpus 2
sed -i '4,$d' out/trials.jsonl
exits 2 cubench measure out --gpus 0,1
holds stderr "single0 was begun on another GPU"
rm events
exits 0 cubench measure out --gpus 0,2
[[ $(cards_of single0) == GPU-0200 ]] || fail "$(sort -u events)"

# Two runs take turns on one GPU. On two they run side by side, but for a multi_gpu benchmark, which also
# waits for a run on a GPU that it cannot see.
for card in 0 1; do
  rm events
  CUDA_VISIBLE_DEVICES=$card cubench measure second --restart >/dev/null &
  eventually test -s events
  exits 0 env CUDA_VISIBLE_DEVICES=0 cubench measure out --restart
  wait $!
  [[ $(most_at_once single) == $((card + 1)) ]] || fail "$(most_at_once single) ran at once with card $card"
  multi_ran_alone
done
