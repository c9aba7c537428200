#!/usr/bin/env bash
# Two ranks of a real mpirun share the GPU, and the kernels of both are timed.
source "$(dirname "$0")/../cli/lib.sh"
needs_gpu
{ command -v mpicxx && mpirun --version | grep 'Open MPI'; } >/dev/null || skip "no Open MPI"

mkdir p
cat >p/ranks.cu <<'END'
#include <mpi.h>
#include <cstdio>
__global__ void spin(float* x) { for (int i = 0; i < STEPS; ++i) *x = *x * 0.5f + 1; }
int main(int count, char** words) {
  MPI_Init(&count, &words);
  float* x;
  cudaMalloc(&x, sizeof *x);
  for (int launch = 0; launch < 10; ++launch) spin<<<1, 1>>>(x);
  const bool is_fine = cudaDeviceSynchronize() == cudaSuccess;
  MPI_Finalize();
  std::puts(is_fine ? "PASS" : "FAIL");
}
END
printf 'ranks:\n\tnvcc -DOMPI_SKIP_MPICXX %s -c ranks.cu\n\tmpicxx ranks.o -lcudart_static -ldl -lrt -o ranks\n' \
  "$(mpicxx --showme:incdirs | sed -E 's/[^ ]+/-I&/g')" >p/Makefile
cat >cubench.toml <<'END'
[[benchmark]]
make = "p"
launcher = "mpirun -n 2 --oversubscribe --mca btl self,vader --mca oob_tcp_if_include lo"
env = { OMPI_ALLOW_RUN_AS_ROOT = "1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM = "1" }
END
exits 0 cubench run --compile-rounds 1 --format json --budget 90s -t 'a=nvcc -DSTEPS=20000' -t 'b=nvcc -DSTEPS=40000' -o run
json 'row("launches"; "^spin"; "a").value == 20 and (row("time"; "^spin"; "b") | .verdict == "slower" and .method == "process")'
