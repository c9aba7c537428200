#!/usr/bin/env bash
# Each part of a toolchain is the one that was asked for, wherever it and the sources are.
source "$(dirname "$0")/lib.sh"

needs_toolchain clang-22
exits 0 cubench toolchains
version=$(toolkit_version)
grep -qE "^clang-22\+cuda-$version +works: ptxas $version" stdout || fail "the pair is not listed"
nvcc=$(newest_nvcc)
cp "$fixtures/kernels/sqrt_default_precision.cu" k.cu

# A ptxas on PATH is not used; nvcc behind a link keeps its headers; ccache is stepped over.
scenario decoys k.cu
mkdir decoys linked masquerade
printf '#!/bin/sh\nexit 1\n' | tee decoys/ptxas >decoys/fatbinary
chmod +x decoys/*
ln -s "$nvcc" linked/nvcc
ln -s "$(command -v ccache || echo "$nvcc")" masquerade/nvcc
PATH=$PWD/decoys:$PWD/masquerade:$PWD/linked:$PATH exits 0 build_once k.cu -t a=linked/nvcc -t b=masquerade/nvcc -t c=clang-22
json 'row("code"; "^root_libm"; "b").verdict == "identical" and .variants[2].ptxas_version == .variants[0].ptxas_version'

# A compiler that answers without running ptxas cannot report a time.
scenario faker k.cu
cat >faker <<EOF
#!/bin/sh
case "\$*" in *k.cu*) while [ "\$1" != -o ]; do shift; done; touch "\$2" ;; *) exec "$nvcc" "\$@" ;; esac
EOF
chmod +x faker
exits 1 build_once k.cu -t a=./faker
json 'row("cpu_time"; "k.cu"; "a").note | test("compiler cache")'

# nvcc's spelling works for clang, or is an error.
scenario spelling k.cu
exits 0 build_once k.cu -t a=nvcc -t 'b=clang-22 --use_fast_math -maxrregcount=32 -lineinfo'
json '(row("code"; "^root_libm"; "b").note | test("sqrt is approximate")) and (.warnings | any(test("nearest fast math")))'
exits 2 build_once k.cu -t 'clang-22 --extra-device-vectorization'
holds stderr "no equivalent"
exits 1 build_once k.cu -t 'a=clang-22 -use-fast-math'
json 'row("cpu_time"; "k.cu"; "a").note | test("fast-math")'

# ptxas and ptx_filter are each variant's own, under both compilers.
scenario own-ptxas k.cu
printf '#!/bin/sh\ntouch "%s/used"\nexec "%s" "$@"\n' "$PWD" "${nvcc%nvcc}ptxas" >my-ptxas
chmod +x my-ptxas
cat >filter.toml <<'TOML'
benchmark = [{ sources = "k.cu" }]
variant = [
  { name = "a", toolchain = "nvcc", ptxas = "./my-ptxas", host_compiler = "g++" },
  { name = "b", toolchain = "nvcc", ptx_filter = "sed s/sqrt.rn/sqrt.approx/" },
  { name = "c", toolchain = "clang-22", ptx_filter = ["sed", "s/sqrt.rn/sqrt.approx/"] },
  { name = "d", toolchain = "nvcc", ptx_filter = "false" },
]
TOML
exits 1 build_once filter.toml --no-cache
[[ -e used ]] || fail "the variant's ptxas was not used"
json '[row("code"; "^root_rounded"; ("b", "c")).note] == ["sqrt is approximate", "sqrt is approximate"]'
json 'row("cpu_time"; "k.cu"; "d").note | test("ptx_filter exited")'

# Spaces, commas, colons and other scripts, in the sources, the library and the run folder.
scenario odd-names
odd='a b,c:д'
mkdir -p "$odd/$odd"
echo 'extern "C" int answer();' >"$odd/$odd/answer.h"
echo 'int answer(void) { return 42; }' | cc -shared -fPIC -x c - -o "$odd/$odd/libanswer.so"
printf '#include <cstdio>\n#include <answer.h>\n__global__ void k() {}\nint main() { printf("%%d 1.000 ms", answer()); }\n' >"$odd/main.cu"
cat >"$odd/cubench.toml" <<TOML
[[benchmark]]
sources = ["main.cu"]
flags = ["-I$odd", "-L$odd", "-lanswer"]
gpu = false
time = '42 (1.000) (ms)'
TOML
exits 0 build_once "$odd" -t a=nvcc -t b=clang-22 -o "out $odd"
mv "$odd" gone && mv "out $odd" "moved $odd"
LD_LIBRARY_PATH=:/nowhere/stubs exits 0 "moved $odd/cubench" measure "moved $odd" --format json
json 'row("time"; "^time"; "b").verdict == "same" and (.variants[1].libraries | any(test("^lib/.*/libanswer.so")))'

# The user's own list of compilers.
scenario listed
mkdir -p config/cubench
echo 'paths = ["/no/such/clang"]' >config/cubench/toolchains.toml
XDG_CONFIG_HOME=$PWD/config exits 2 cubench toolchains
holds stderr "toolchains.toml:1"

# Toolkits are found where the HPC SDK, pip, conda and CUDA_HOME put them.
scenario layouts k.cu
mock_toolkit() {
  mkdir -p "$1/bin"
  cat >"$1/bin/nvcc" <<EOF
#!/bin/sh
printf 'nvcc: NVIDIA (R) Cuda compiler driver\nCuda compilation tools, release $2, V$2.0\n#\$ _HERE_=$PWD/$1/bin\n'
EOF
  chmod +x "$1/bin/nvcc"
}
mock_toolkit sdk/cuda/9.1 9.1
mock_toolkit venv/lib/python3.12/site-packages/nvidia/cu13 9.2
mock_toolkit mamba/envs/old 9.3
mock_toolkit home 9.4
NVHPC_ROOT=$PWD/sdk VIRTUAL_ENV=$PWD/venv MAMBA_ROOT_PREFIX=$PWD/mamba CUDA_HOME=$PWD/home exits 2 cubench build k.cu -t nvcc-1.0
holds stderr "nvcc-9.4, nvcc-9.3, nvcc-9.2, nvcc-9.1"
