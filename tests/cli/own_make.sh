#!/usr/bin/env bash
# Makefiles written for nvcc, in the many ways that public ones call it, build under nvcc and clang.
source "$(dirname "$0")/lib.sh"

mkdir -p suite/{common,deep/app} other/include/crt
touch other/include/crt/host_config.h
echo '#error a header of another toolkit' >other/include/cuda.h
echo '#define SCALE 3' >suite/common/scale.h
cd suite/deep/app
cat >part.cu <<'END'
#include <scale.h>
__device__ int scaled(int x) { return SCALE * x; }
END
cat >kernel.cu <<'END'
#include <cuda.h>
static_assert(sizeof GREETING == 5 && BLOCK == 64, "macros arrive whole");
#if defined(__CUDACC_EXTENDED_LAMBDA__) || (defined(__OPTIMIZE__) && !defined(__CUDA_ARCH__))
#error the project asked for neither
#elif defined(__clang__) && defined(__CUDA_ARCH__) && !defined(__OPTIMIZE__)
#error nvcc always optimises device code
#endif
__device__ int scaled(int x);
__global__ void apply(int* x) { *x = scaled(*x); }
void launch() { apply<<<1, BLOCK>>>(nullptr); }
END
echo 'extern "C" __global__ void loaded(float* x) { *x = expf(*x); }' >module.cu
cat >main.cpp <<'END'
#include <cuda_runtime.h>
static_assert(BLOCK == 64, "host code gets the benchmark's macros too");
void launch();
int main() { launch(); return cudaDeviceSynchronize(); }
END
cat >Makefile <<END
ROOT = ../..
OUT = ../../../objects
CUDA = /usr/local/cuda-9.2
NVCC = \$(CUDA)/bin/nvcc -gencode arch=compute_30,code=sm_30
export CPATH = \$(ROOT)/common
NAME = \$(notdir \$(PWD))
HAS_C := \$(shell echo 'int main() {}' | cc -xc - -o /dev/null && echo yes)

\$(NAME): main.o kernel.o libpart.a device.o module.fatbin
	test \$(HAS_C) = yes
	g++ main.o kernel.o device.o -L. -lpart -L\$(CUDA)/lib64 -lcudart -lcuda -o $PWD/\$@
	mkdir -p \$(ROOT)/bin && cp \$@ \$(ROOT)/bin
device.o: kernel.o libpart.a
	\$(NVCC) -dlink \$^ -o \$@
libpart.a: part.cu
	mkdir -p \$(OUT) && \$(NVCC) -dc \$< && mv part.o \$(OUT)
	\$(NVCC) -lib \$(OUT)/part.o -o \$@
kernel.o: kernel.cu
	nvcc -I $work/other/include -rdc=true -MMD -Xcompiler -Wall,-fPIC -DGREETING='"a, b"' -c \$< && test -f kernel.d
module.fatbin: module.cu
	\$(CUDA_PATH)/bin/nvcc --use_fast_math -fatbin \$<
END
# What an earlier build left must not be taken as up to date.
echo 'int stale;' | cc -xc -c - -o main.o
touch -d tomorrow main.o
printf '[[benchmark]]\nmake = "."\nflags = "-DBLOCK=64"\n' >cubench.toml
cd "$work"
fingerprint() { find suite other -printf '%p %s %T@\n' | sort; }
fingerprint >before

exits 0 cubench build suite/deep/app -t n=nvcc -t c=clang-22 --arch sm_90 --compile-rounds 1 -o run --format json
fingerprint | cmp - before || fail "the user's tree was written"
[[ ! -e objects && ! -e run/objects && ! -e run/bin/objects ]] || fail "the build wrote outside its copy"
for variant in n c; do
  json "[.rows[] | select(.metric == \"cpu_time\" and .variant == \"$variant\" and .value > 0) | .item] | sort
        == [\"(link)\", \"kernel.cu\", \"main.cpp\", \"module.cu\", \"part.cu\"]"
  json "row(\"registers\"; \"^apply\"; \"$variant\").value > 0 and row(\"registers\"; \"^loaded\"; \"$variant\").value > 0"
done
holds stdout "clang's nearest fast math"
grep -q 'clang version' run/bin/0000-001/*/deep/app/app || fail "clang did not make its variant's program"
lacks run/bin/0000-000/*/deep/app/app 'clang version'
[[ $(od -An -N4 -tx4 run/bin/0000-001/*/deep/app/module.fatbin) == *ba55ed50 ]] || fail "that is no fat binary"
