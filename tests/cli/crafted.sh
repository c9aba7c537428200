#!/usr/bin/env bash
# Whatever a run folder holds, reading it starts no program and shows no file from outside it.
source "$(dirname "$0")/lib.sh"

echo '__global__ void k(float* x) { *x /= x[1]; }' >k.cu
exits 0 build_once k.cu -t a=nvcc -t 'b=nvcc --use_fast_math' -o good
printf '#!/bin/sh\ntouch "%s/ran"\n' "$work" >bait && chmod +x bait
export BAIT=$work/bait
mkdir outside
for file in good/code/*.ptx; do sed 's/ret;/TOP_SECRET;/' "$file" >"outside/${file##*/}"; done
jq '.cubench_version = "TOP_SECRET" | .variants[0].name = "TOP_SECRET"' good/plan.json >outside/plan.json

# reads STATUS OF AN HTML REPORT
reads() {
  exits "$1" cubench report run --format html
  cubench compare good run --all >>stdout 2>>stderr || true
  cubench history run 'k*' >>stdout 2>>stderr || true
  lacks stdout TOP_SECRET
  [[ ! -e ran ]] || fail "it ran a program that the folder names"
  rm -r run && cp -r good run
}
edit() { jq "$2" "good/$1" >"run/$1"; }
cp -r good run

edit plan.json '.variants[].spec |= . + {toolchain: env.BAIT, ptxas: env.BAIT, ptx_filter: [env.BAIT]} | .benchmarks[].run = [env.BAIT]'
cp bait run/cubench
reads 0
edit builds.json '.[].compiles[].kernels[] |= (.module |= "../../outside/" + . | del(.sass))'
reads 2
edit builds.json 'del(.[].compiles[].kernels[].sass)'
rm -r run/code && ln -s ../outside run/code
reads 2
ln -sf ../outside/plan.json run/plan.json
reads 2
mkfifo run/trials.jsonl
reads 2
