#!/usr/bin/env bash
# A launcher that is a real mpirun, with two ranks on this host.
source "$(dirname "$0")/lib.sh"
{ command -v mpicc && mpirun --version | grep 'Open MPI'; } >/dev/null || skip "no Open MPI"

mkdir p
cat >p/ranks.c <<'END'
#include <mpi.h>
#include <stdio.h>
int main(int count, char** words) {
  int rank, mine = SHARE, sum;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Allreduce(&mine, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("%s took %d.000 ms\n", words[1], sum);
  MPI_Finalize();
  return rank == 1 && SHARE == 9;
}
END
printf 'ranks:\n\tmpicc ranks.c -o ranks\n' >p/Makefile
cat >cubench.toml <<'END'
[[benchmark]]
make = "p"
gpu = false
launcher = "mpirun -n 2 --oversubscribe --mca btl self,vader --mca oob_tcp_if_include lo"
args = "sum"
time = '(?<case>\w+) took (.*) (ms)'
env = { OMPI_ALLOW_RUN_AS_ROOT = "1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM = "1" }
END
exits 1 cubench run --arch sm_90 --compile-rounds 1 --format json -o run \
  -t 'a=nvcc -DSHARE=1' -t 'b=nvcc -DSHARE=3' -t 'c=nvcc -DSHARE=9'
json '[row("time"; "^sum"; ("a", "b")).value] == [0.002, 0.006] and row("time"; "^sum"; "b").verdict == "slower"'
json 'row("time"; "^sum"; "c").verdict == "failed"'
