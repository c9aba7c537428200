#!/usr/bin/env bash
# A full disk and a lack of memory. A mount namespace gives this test a small disk and a /proc/meminfo of its own.
if [[ -z ${IN_NAMESPACE:-} ]] && unshare --map-root-user --mount mount -t tmpfs none /mnt 2>/dev/null; then
  IN_NAMESPACE=1 exec unshare --map-root-user --mount bash "$0"
fi
source "$(dirname "$0")/lib.sh"
[[ -n ${IN_NAMESPACE:-} ]] || skip "no mount namespaces"

printf '#include <cstdio>\n__global__ void k(int* x) { *x = 1; }\nint main() { std::puts("PASS"); }\n' >k.cu
mkdir project disk && cp k.cu project/
printf 'k: k.cu\n\tnvcc k.cu -o k\n' >project/Makefile
printf '[[benchmark]]\nsources = "k.cu"\ngpu = false\n[[benchmark]]\nmake = "project"\ngpu = false\n' >cubench.toml
mount -t tmpfs -o size=64k none disk
trap 'umount "$work/disk"; rm -rf "$work"' EXIT
mkdir disk/tmp

# The cache, the temporary files and the run share a disk that grows until all fits. Wherever it runs out, no
# compiler gets the blame, then or from the cache later.
run=(env TMPDIR="$work/disk/tmp" CUBENCH_CACHE="$work/disk/cache" cubench run -t nvcc --arch sm_90 --compile-rounds 1 -j 1
  -o disk/out --format json)
for ((size = 64, status = 3; status == 3; size = size * 3 / 2)); do
  mount -o "remount,size=${size}k" disk
  status=0 && "${run[@]}" >stdout 2>stderr || status=$?
  [[ $status == 0 ]] || grep -qE 'is full|No space left' stderr || fail "with $size KiB it exited $status"
  [[ ! -e disk/out ]] || cubench report disk/out >/dev/null || fail "with $size KiB the run does not open"
done
((size > 1000)) || fail "the disk was never full"
json '[.rows[] | select(.metric == "time") | .value > 0] == [true, true]'

# A source that only speaks of a full disk is its own fault.
scenario talker
mkdir talker && echo 'int f() { return puts("a: No space left on device"; }' >talker/f.c
printf 'f.o: f.c\n' >talker/Makefile
exits 1 build_once talker -t nvcc

# memory MIB: what cubench finds available from now on. The file is written over, never emptied.
memory() { printf 'MemAvailable: %12d kB\n' $(($1 * 1024)) 1<>"$work/meminfo"; }
scenario memory k.cu project
memory 1000
mount --bind "$work/meminfo" /proc/meminfo
cat >hungry-nvcc <<END
#!/bin/bash
[[ \$* == *" -c k.cu"* || \$* == *" k.cu -o"* ]] || exec nvcc "\$@"
exec 9>>"$work/turn"
flock --nonblock 9 || { echo >>"$PWD/crowded"; kill -KILL \$\$; } # as the kernel would, with room for one
[[ \$* != *HOG* ]] || head -c 1500M /dev/zero | sort -S 2G | sleep 600
sleep 0.5
nvcc "\$@"
END
chmod +x hungry-nvcc
variants=(-t a=./hungry-nvcc -t 'b=./hungry-nvcc -DB' -t 'c=./hungry-nvcc -DC' -j 3 --no-cache)
all_built() { json '[.rows[] | select(.metric == "registers")] | length == 3'; }

# With little memory free, they wait for each other. With much, those that run out beside others get another turn.
exits 0 build_once k.cu "${variants[@]}" && all_built
[[ ! -e crowded ]] || fail "compiles ran side by side in too little memory"
memory 16000
for target in k.cu project; do
  exits 0 build_once $target "${variants[@]}" && all_built
  rm crowded || fail "the compiles of $target never met"
done

# One that runs out by itself fails.
memory 100
exits 1 build_once k.cu -t a=./hungry-nvcc -t 'b=./hungry-nvcc -DHOG'
json '(row("cpu_time"; "k.cu"; "b").note | test("^used more than [0-9]+ MiB")) and row("registers"; "^k"; "a").value > 0'
