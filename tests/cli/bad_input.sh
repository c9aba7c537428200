#!/usr/bin/env bash
# Bad input gets exit 2 and a message that names the place and the remedy, and nothing is overwritten.
source "$(dirname "$0")/lib.sh"

echo '__global__ void k() {}' >k.cu
refuses() {
  exits 2 cubench "${@:2}"
  holds stderr "$1"
  [[ ! -e results ]] || fail "it made a run folder"
}

scenario refusals k.cu
refuses "did you mean nvcc?" build k.cu -t nvc
refuses "cubench toolchains install nvcc-11.1" build k.cu -t nvcc-11.1
refuses "nvcc uses its own toolkit" build k.cu -t nvcc+cuda-13.0
refuses "not nvcc or clang" build k.cu -t /bin/true
refuses "each variant needs its own -t" build k.cu -t 'nvcc clang'
refuses "use --arch" build k.cu -t 'nvcc -arch=sm_80'
refuses "missing.cu: no such file" build missing.cu
refuses "did you mean kmeans?" run kmean
refuses "not an architecture" build k.cu --arch hopper
refuses "no such variant" build k.cu -t nvcc --baseline other
refuses "matches no case" run scan --filter 'nothing/*' -t nvcc
refuses "is not a run folder" measure .
refuses "did you mean build?" biuld
refuses "flags go in quotes" build k.cu -t nvcc --use_fast_math
exits 0 cubench help build && holds stdout --compile-rounds
printf '[[benchmark]]\nname = "k"\nsorces = ["k.cu"]\n' >typo.toml
refuses "typo.toml:3: sorces is not a key here; did you mean sources?" run typo.toml
: >empty.toml && refuses "empty.toml is empty" run empty.toml
printf '[[benchmark]]\nsources = ["gone.cu"]\n' >gone.toml
refuses "there is no gone.cu" run gone.toml
truncate -s 9M large.toml && refuses "larger than the limit of 8 MiB" run large.toml
{ printf 'arch = ' && printf '[%.0s' {1..300}; } >deep.toml && refuses "depth" run deep.toml
{ printf '[[variant]]\ntoolchain = "nvcc"\n%.0s' {1..257} && printf '[[benchmark]]\nsources = "k.cu"\n'; } >wide.toml
refuses "at most 256 variants" run wide.toml
printf '[[benchmark]]\nname = "b%d"\nsources = "k.cu"\n' {1..400} >>wide.toml
refuses "past the limit of 100000 builds" run wide.toml
# shellcheck disable=SC2016 # nvcc's shell must never see it
cp k.cu '$(touch hacked).cu' && refuses "rename it" build '$(touch hacked).cu'

scenario occupied k.cu
exits 0 build_once k.cu -t nvcc -o out
before=$(cksum out/*.json)
refuses "already holds a run" build k.cu -t nvcc --arch sm_90 --compile-rounds 1 -o out
[[ $(cksum out/*.json) == "$before" ]] || fail "the run was touched"
mkdir notes && echo mine >notes/cubench
refuses "not an empty folder" build k.cu -t nvcc -o notes
holds notes/cubench mine

# A variant that does not build is a row, and the others go on.
scenario one-variant-fails k.cu
printf '#ifdef BREAK\n#error planted\n#endif\n' >>k.cu
exits 1 build_once k.cu -t good=nvcc -t 'bad=nvcc -DBREAK'
json 'row("cpu_time"; "k.cu"; "bad") | .verdict == "failed" and (.note | test("k.cu:3.*planted"))'
json 'row("registers"; "^k"; "good").value > 0 and row("code"; "^k"; "bad").note == "its source did not compile"'
json '.notes | any(startswith("No run time for k: there is no program"))'
