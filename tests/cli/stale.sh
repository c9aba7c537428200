#!/usr/bin/env bash
# What has changed is built again, wherever the change lies.
source "$(dirname "$0")/lib.sh"

# The cache trusts no file that was written just now.
age() { find . -type f -exec touch -d '1 minute ago' {} + && sleep 2; }

scenario under-targets
mkdir -p targets/p/inc && cd targets/p
echo '#define N 4' >inc/size.h
printf '#include "size.h"\n__global__ void k(float* o) { __shared__ float s[N]; s[threadIdx.x] = o[0]; __syncthreads(); o[1] = s[1]; }\n' >k.cu
age
exits 0 build_once k.cu -t 'a=nvcc -Iinc' -o "$work/first"
exits 0 build_once k.cu -t 'a=nvcc -Iinc' -o "$work/second"
json 'row("cpu_time"; "k.cu"; "a").cached'
echo '#define N 8' >size.h
exits 0 build_once k.cu -t 'a=nvcc -Iinc' -o "$work/third"
json 'row("shared"; "^k"; "a").value == 32'

scenario incbin
printf 1 >blob
cat >main.c <<END
#include <stdio.h>
__asm__(".section .rodata\nblob: .incbin \"$PWD/blob\"\n.byte 0\n.text");
extern const char blob[];
int main(void) { puts(blob); }
END
printf '[[benchmark]]\nsources = "main.c"\ngpu = false\n' >cubench.toml
age
exits 0 build_once -t nvcc -o first
printf 2 >blob
exits 0 build_once -t nvcc -o second
[[ $(second/bin/0000-000/program) == 2 ]] || fail "the old file is still in the program"

scenario remote-branch
git init -qb main suite
printf '[[benchmark]]\ngit = "file://%s/suite"\nrev = "main"\nsources = "main.c"\ngpu = false\n' "$PWD" >cubench.toml
for version in 1 2; do
  echo "int main(void) { return $version; }" >suite/main.c
  git -C suite add . && git -C suite -c user.name=test -c user.email=test@example.com commit -qm "$version"
  exits 0 build_once -t nvcc
  json ".commits.main == \"$(git -C suite rev-parse HEAD)\""
done
