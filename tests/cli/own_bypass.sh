#!/usr/bin/env bash
# A build that is not the variant's own work fails its cell, and so does one that fails by itself.
source "$(dirname "$0")/lib.sh"

nvcc=$(newest_nvcc)
echo '__global__ void theirs() {}' >theirs.cu
"$nvcc" -arch=sm_90 -c theirs.cu
ar rcs libtheirs.a theirs.o

# project NAME RECIPE [TOML LINE]
project() {
  mkdir "$1"
  echo '__global__ void ours() {}' >"$1/ours.cu"
  echo 'int main() { return 0; }' >"$1/main.c"
  printf 'all:\n\t%s\n' "$2" >"$1/Makefile"
  printf '[[benchmark]]\nmake = "%s"\n%s\n' "$1" "${3:-}" >>cubench.toml
}
project unused 'cc main.c -o main'
project foreign "nvcc -c ours.cu && cp $work/theirs.o ."
project prebuilt 'cc main.c -L. -ltheirs -o main'
project vendored 'nvcc -c ours.cu && test -f libtheirs.a' 'inputs = ["vendored/libtheirs.a"]'
cp libtheirs.a prebuilt
cp libtheirs.a vendored
project stale 'cc -c main.c' $'gpu = false\nrun = "./main"'
cc stale/main.c -o stale/main
project missing 'cc main.c -o main' $'gpu = false\nrun = "./mian"'
project broken 'echo "int f() { return nonsense; }" >bad.c && cc -c bad.c' 'gpu = false'

exits 1 cubench build -t nvcc --arch sm_90 --compile-rounds 1 -o run --format json
fails() {
  json "[.rows[] | select(.benchmark == \"$1\" and .verdict == \"failed\") | .note] | any(contains(\"$2\"))"
}
fails unused "never called the variant's compiler"
fails foreign "theirs.o holds GPU code that the variant's compiler did not make"
fails prebuilt "libtheirs.a holds GPU code built earlier"
fails stale "did not make ./main again"
fails missing "the build made no ./mian; it made: ./main"
fails broken "bad.c:1:18: error: 'nonsense' undeclared"
json '[.rows[] | select(.benchmark == "vendored") | .verdict] | length > 0 and all(. != "failed")'
