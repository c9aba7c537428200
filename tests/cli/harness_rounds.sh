#!/usr/bin/env bash
# Rounds of harness programs, and what can be wrong with a GPU, on a mock driver and a mock harness.
source "$(dirname "$0")/lib.sh"

# A program that cubench takes for one on the harness, and that hands over to the script.
mkdir project
cat >project/main.cu <<'CUDA'
#include <unistd.h>
__attribute__((weak)) int main(int, char** argv) { return execl("/bin/sh", "sh", "fake_harness.sh", argv[1], nullptr, "--cubench_trial"); }
CUDA
cp "$fixtures/fake_harness.sh" project/
printf 'main: main.cu\n\tnvcc main.cu -o main\n' >project/Makefile
printf '[[benchmark]]\nmake = "project"\ntimeout = "5s"\n' >cubench.toml
exits 0 build_once -t a=nvcc -t b=nvcc -o out
CUDA_VISIBLE_DEVICES='' exits 3 cubench measure out
holds stdout "Run time was not measured"
grep -qE 'no NVIDIA driver|no GPU is visible' stderr || fail "no cause"
fake_driver
export LOG=$work/log FAKE_STATE=$work/state

# measure_with MODE STATUS: plants the fault in variant b.
measure_with() {
  rm -f log state
  jq --arg mode "$1" '.variants[1].spec.env = {MODE: $mode}' out/plan.json >plan && mv plan out/plan.json
  exits "$2" cubench measure out --restart --format json "${@:3}"
}
verdicts() { json "[row(\"time\"; (\"^first\", \"^second\", \"^third\"); \"b\").verdict] | join(\" \") == \"$1\""; }

measure_with none 0 && verdicts "same same same"
[[ $(grep start log | head -n 2 | uniq | wc -l) == 1 ]] || fail "the variants' environments differ in size"
lacks log large
json 'row("ceiling_share"; "^first"; "a").value == 1'
measure_with wrong 1 && verdicts "same wrong same"
measure_with fault 1 && verdicts "failed same same"
measure_with crash 1 && verdicts "failed same same"
json 'row("time"; "^first"; "b").note == "crashed (Segmentation fault)"'
measure_with hang 1 && verdicts "failed same same"
measure_with impossible 1 && verdicts "same failed same"
json 'row("time"; "^second"; "b").note | test("beyond this card.s limit of 3352")'
measure_with noisy 0 --threshold 0.1%
(($(grep -c third log) > 2 * $(grep -c first log))) || fail "decided cases stayed in"
measure_with no_cupti 0 --threshold 1%
lacks out/trials.jsonl cupti
measure_with intruder 0 && verdicts "same same same"
json '.notes | any(test("set aside: another process used the GPU"))'
measure_with hidden 0 # from NVML's list, as in a container
json '.notes | any(test("set aside: another process used the GPU"))'

measure_with none 0 --filter 'first/*'
FAKE_SERIAL=1 exits 2 cubench measure out --filter '*'
holds stderr "begun on another GPU"

# Each trouble has its own words, in doctor and in the run, and the compile results stay.
troubled() {
  exits 1 cubench doctor out
  holds stdout "$1"
  exits 3 cubench measure out --restart
  holds stderr "$1"
  holds stdout main.cu
}
FAKE_GPUS=0 troubled "finds no GPU"
FAKE_INIT=34 troubled "no NVIDIA driver"
FAKE_INIT=803 troubled "reboot"
FAKE_CUDA=11080 troubled "the driver is too old for CUDA $(toolkit_version)"
FAKE_ARCH=80 troubled "build with --arch sm_80"
echo 1 90 1980 0 >state && troubled "is busy"
echo 0 90 1980 0 >state && troubled "is busy"
echo 1 0 1980 0 >state && exits 0 cubench measure out

# One benchmark's fall back to events leaves the next one its CUPTI.
scenario fallback project
printf '[[benchmark]]\nname = "%s"\nmake = "project"\nenv = { MODE = "%s" }\n' without no_cupti with none >cubench.toml
exits 0 cubench run -t a=nvcc --compile-rounds 1 -o run --format json
json '.timers | sort == ["cupti", "events"]'

scenario own-main project cubench.toml
sed -i 's/__attribute__((weak))//' project/main.cu
exits 0 build_once -t nvcc -o run
cp run/builds.json stdout && json '.[0].kind == "plain"'
