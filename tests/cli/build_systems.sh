#!/usr/bin/env bash
# Each kind of project builds from one command, and the report says which build file that was.
source "$(dirname "$0")/lib.sh"
command -v meson >/dev/null || skip "no Meson"

cat >k.cu <<'END'
__global__ void k(float* p) { p[threadIdx.x] *= TILE; }
int main() { k<<<1, 32>>>(nullptr); }
END
both=(-t n=nvcc -t c=clang-22)
has_kernel() { for variant; do json "row(\"registers\"; \"^k\"; \"$variant\").value > 0"; done; }

scenario meson k.cu
printf "project('p', 'cpp', 'cuda')\nexecutable('app', 'k.cu', cuda_args: ['-DTILE=4'])\n" >meson.build
exits 0 build_once . "${both[@]}" -o "$work/meson-run"
has_kernel n c
json '(.notes | any(contains("built from meson.build"))) and .unmeasured == ["meson"]'

scenario ninja k.cu
# shellcheck disable=SC2016 # ninja's variables
printf 'rule cuda\n  command = nvcc -DTILE=4 $in -o $out\nbuild app: cuda k.cu\n' >build.ninja
echo 'exit 1' >build.sh
exits 0 build_once . -t n=nvcc -o "$work/ninja-run"
has_kernel n
json '.notes | any(contains("built from build.ninja by ninja, not from build.sh"))'

scenario python k.cu
cat >setup.py <<'END'
import os, subprocess, sys
assert sys.argv[1] == "build_ext" and os.environ["TORCH_CUDA_ARCH_LIST"] == "9.0"
subprocess.check_call([os.environ["CUDA_HOME"] + "/bin/nvcc", "-DTILE=4", "-c", "k.cu"])
END
exits 0 build_once . -t n=nvcc -o "$work/python-run"
has_kernel n
[[ ! -e k.o ]] || fail "the user's folder was written"

scenario command k.cu
exits 2 build_once .
holds stderr "--build"
exits 0 build_once --build 'mkdir o && nvcc k.cu -o o/app' --build-args '-DTILE=4' -t n=nvcc -o "$work/command-run"
has_kernel n
exits 1 build_once --build 'mkae all' -t n=nvcc -o "$work/typo"
json '.errors[0].message | endswith("mkae: command not found")'
exits 2 build_once k.cu --run ./app
holds stderr "--run is for a project"

scenario database k.cu
mkdir -p build src/attn src/other
echo '-DTILE=4' >build/flags.rsp
cp k.cu src/attn && echo '#error not chosen' >src/other/bad.cu && rm k.cu
cp src/attn/k.cu src/attn/own.cu
jq -n --arg top "$PWD" '[
  {directory: "\($top)/build", file: "../src/attn/k.cu",
   command: "ccache /opt/x/bin/nvcc --options-file flags.rsp -arch=sm_60 -x cu -c ../src/attn/k.cu -o k.o"},
  {directory: "\($top)/build", file: "\($top)/src/attn/own.cu",
   arguments: ["clang++-19", "-DTILE=8", "--cuda-gpu-arch=sm_70", "-fcuda-short-ptr", "-c", "\($top)/src/attn/own.cu"]},
  {directory: "\($top)/build", file: "../src/other/bad.cu", command: "nvcc -c ../src/other/bad.cu"},
  {directory: "\($top)/build", file: "../src/attn/host.cpp", command: "g++ -c ../src/attn/host.cpp"}]' >build/compile_commands.json
exits 0 build_once build/compile_commands.json --sources 'src/attn/*' "${both[@]}" -o "$work/database-run"
json '[.rows[] | select(.metric == "cpu_time" and .variant == "c") | [.benchmark, .item]]
      == [["database", "src/attn/k.cu"], ["database", "src/attn/own.cu"]]'
[[ $(ls build) == $'compile_commands.json\nflags.rsp' ]] || fail "the user's build folder was written"
exits 2 build_once build/compile_commands.json --sources 'src/atn/*'
holds stderr "such as src/attn/k.cu"
echo '{"a": 1}' >other.json
exits 2 build_once other.json
holds stderr "not a compilation database"

# Each of several programs is a benchmark, and one that does not build takes no other with it.
scenario several
mkdir p
printf '#include <stdio.h>\nint main(int n, char** v) { printf("took %%d.000 ms", n * T); return !v; }\n' >p/one.c
printf '#ifdef BREAK\n#error broken\n#endif\n#define T 7\n#include "one.c"\n' >p/two.c
printf 'all: one two\none:\n\tcc -DT=2 one.c -o one\ntwo:\n\tcc two.c -o two\n' >p/Makefile
printf '[[benchmark]]\nmake = "p"\ngpu = false\ntime = "took (.*) (ms)"\n' >cubench.toml
exits 1 cubench run --arch sm_90 --compile-rounds 1 --format json -t a=nvcc -t 'b=nvcc -DBREAK' --args 'x y' -o run
json '[.rows[] | select(.item == "time") | [.benchmark, .variant, .value]]
      == [["p/one", "a", 0.006], ["p/one", "b", 0.006], ["p/two", "a", 0.021], ["p/two", "b", null]]'
json '[.rows[] | select(.section == "compile") | .benchmark] | unique == ["p"]'
exits 0 cubench run --arch sm_90 --compile-rounds 1 --format json -t a=nvcc --run ./two -o only
json '[.rows[] | select(.item == "time") | [.benchmark, .value]] == [["p", 0.007]]'
