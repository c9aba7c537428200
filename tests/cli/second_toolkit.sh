#!/usr/bin/env bash
# Installs more toolkits from conda-forge, and builds and runs against them.
source "$(dirname "$0")/lib.sh"

# conda lists its environments in the home folder, where other tests would find these.
export CUBENCH_CACHE=$work/cache HOME=$work
mkdir tools
PATH=$work/tools MAMBA_EXE='' CONDA_EXE='' exits 3 "$build/cubench" toolchains install nvcc-12.9
holds stderr micromamba

# An installation that is killed leaves nothing that is used.
cat >tools/micromamba <<EOF
#!/bin/sh
mkdir -p "\$4/bin" && printf '#!/bin/sh\ntouch "$work/used"\n' >"\$4/bin/nvcc" && chmod +x "\$4/bin/nvcc"
kill -9 "\$PPID"
EOF
chmod +x tools/micromamba
PATH=$work/tools:$PATH exits 137 cubench toolchains install nvcc-12.9
PATH=$CUBENCH_CACHE/toolchains/nvcc-12.9/bin:$PATH exits 0 cubench build scan -t nvcc --dry-run
[[ ! -e used ]] || fail "an unfinished toolkit was run"

command -v micromamba || command -v mamba || command -v conda || skip "no conda client"
needs_toolchain clang-22
exits 0 cubench toolchains install nvcc-12.9 nvcc-12.4
grep -qE '^nvcc-12.9 +works' stdout || fail "nvcc 12.9 does not work"
grep -qE '^clang-22\+cuda-12.4 +works: ptxas 12\.4' stdout || fail "clang does not work on CUDA 12.4"
installed=$CUBENCH_CACHE/toolchains

# The two libcudart.so.12 share their name. Each program must load its own, whatever is inherited.
cat >version.cu <<'CUDA'
#include <dlfcn.h>
#include <cstdio>
#include <cstring>
__global__ void k() {}
int main() {
  Dl_info library{};
  dladdr(dlsym(RTLD_NEXT, "cudaRuntimeGetVersion"), &library);
  char* file = realpath(library.dli_fname, nullptr);
  char wanted[32];
  snprintf(wanted, sizeof wanted, "libcudart.so.12.%d.", CUDART_VERSION / 10 % 100);
  printf("%s %s in 1 ms\n", file, strstr(file, wanted) ? "PASS" : "FAIL");
}
CUDA
printf '[[benchmark]]\nsources = "version.cu"\nflags = "-cudart shared"\ngpu = false\ntime = "in (1) (ms)"\npass = "PASS"\n' >cubench.toml
wrong=$installed/nvcc-12.4/targets/x86_64-linux/lib
LD_LIBRARY_PATH=$wrong/stubs:$wrong exits 0 cubench run --arch sm_90 --compile-rounds 1 --format json \
  -t "a=$installed/nvcc-12.4/bin/nvcc" -t "b=$installed/nvcc-12.9/bin/nvcc" -t "c=clang-22+$installed/nvcc-12.9"
json '[.variants[].libraries[] | capture("libcudart.so.(?<v>12.\\d+)").v] == ["12.4", "12.9", "12.9"]'
json '.warnings | any(test("CUDA 12.9"))'

# An RPATH that leads to the other toolkit's library fails the cell.
exits 1 cubench run --arch sm_90 --compile-rounds 1 --format json \
  -t "a=$installed/nvcc-12.9/bin/nvcc -Xlinker --disable-new-dtags,-rpath,$wrong"
json 'row("time"; "process"; "a").note | test("not this variant.s libcudart.so.12")'

# CUB's kernel pairs up across toolkits.
printf '#include <cub/device/device_scan.cuh>\nvoid f(int* x, size_t n) { cub::DeviceScan::InclusiveSum(x, n, x, x, 9); }\n' >cub.cu
exits 0 build_once cub.cu -t a=nvcc-12.4 -t b=nvcc-12.9
json 'row("code"; "DeviceScanKernel"; "b") | .verdict == "different" and (.note | test("loose match"))'
json '.warnings | any(test("CUB 2.8"))'

# An older ptxas refuses newer PTX, so blame rests on the other crossing. The toolkit brought a disassembler.
exits 0 build_once "$fixtures/kernels/byval_struct_helper.cu" -t a=nvcc-12.4 -t b=clang-22+cuda-12.9 -o crossed
exits 0 cubench explain crossed grade_value
holds stdout "Blame: the front end"
holds stdout "Unsupported .version"
grep -qE '^\* +STL' stdout || fail "no instruction mix"

# On a machine with no g++, the toolkit comes with one.
mkdir bare
ln -s "$(command -v micromamba || command -v mamba || command -v conda)" "$(command -v sh)" bare/
rm -r "$installed"/nvcc-12.4
exits 0 env PATH="$work/bare" "$build/cubench" toolchains install nvcc-12.4
exits 0 env PATH="$work/bare" "$build/cubench" build "$repo/examples/harness/twice.cu" -t nvcc-12.4 -t clang-22 --arch sm_90 \
  --compile-rounds 1 --format json
json '.variants[0].toolkit[:4] == "12.4" and row("binary_size"; "link"; "clang-22").value > 0'
