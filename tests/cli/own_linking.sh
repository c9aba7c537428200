#!/usr/bin/env bash
# Links that differ most between nvcc and clang: a static library of device code, OpenMP, and a shared library
# that a script's program loads.
source "$(dirname "$0")/lib.sh"

echo '#include <omp.h>' | clang-22 -fopenmp -E - >/dev/null || skip "clang has no OpenMP runtime"

mkdir 'my project'
cd 'my project'
echo '__device__ int scaled(int x) { return 3 * x; }' >part.cu
cat >shared.cu <<'END'
__device__ int scaled(int x);
__global__ void apply(int* x) { *x = scaled(*x); }
extern "C" int answer() { return 42; }
END
cat >main.cu <<'END'
#include <omp.h>
#include <cstdio>
extern "C" int answer();
int main() {
  int sum = 0;
#pragma omp parallel num_threads(3) reduction(+ : sum)
  sum += omp_get_thread_num();
  std::printf("sum %d, answer %d\n", sum, answer());
}
END
cat >Makefile <<'END'
main: main.o libshared.so
	g++ -fopenmp main.o -L. -lshared -lgomp -lcudart -o $@
main.o: main.cu
	nvcc -Xcompiler -fopenmp -c $<
libshared.so: shared.o libpart.a
	nvcc -shared -Xcompiler -fPIC shared.o -L. -lpart -Xlinker --as-needed -Xlinker '-rpath=$$ORIGIN/../lib' -lcuda -o $@
libpart.a: part.o
	ar rcs $@ $<
part.o shared.o: %.o: %.cu
	nvcc $(PIC) -dc $<
END
cat >cubench.toml <<'END'
[[benchmark]]
make = "."
env = { PIC = "-Xcompiler -fPIC" }
run = "sh -c ./main"
gpu = false
pass = "sum 3, answer 42"
END
cd "$work"

exits 0 cubench build 'my project' -t n=nvcc -t c=clang-22 --arch sm_90 --compile-rounds 1 -o built
[[ $(find built/bin -name libshared.so -exec readelf -d {} + | grep -cF "[\$ORIGIN/../lib") == 2 ]] || fail "the RPATH is lost"
mv built moved
exits 0 cubench measure moved --budget 1s --format json
json 'row("time"; "process"; "c").ratio > 0 and row("registers"; "^apply"; "c").value > 0 and .unchecked == []'
