#!/usr/bin/env bash
# The injected tracer, on programs that know nothing of it.
source "$(dirname "$0")/../cli/lib.sh"

needs_gpu

cp "$fixtures"/programs/* .
benchmark() { printf '[[benchmark]]\nname = "%s"\nsources = ["behave.cu"]\nargs = "%s"\n%s\n' "$1" "$2" "${3:-}"; }
{
  printf '[[benchmark]]\nname = "harness"\nsources = ["chain_case.cu"]\n'
  for mode in exec fork graph reset _exit quick_exit no-wait crash bad-launch bad-address says-fail nothing; do
    benchmark "$mode" "$mode"
  done
  benchmark short "plain 200 50000"
  benchmark long "plain 20 500000"
} >cubench.toml
exits 0 cubench build -t nvcc --compile-rounds 1 -o run
exits 1 cubench measure run --budget 15s --format json

# is BENCHMARK METRIC ITEM_REGEX CONDITION
is() { json ".rows |= map(select(.benchmark == \"$1\")) | row(\"$2\"; \"$3\"; .variants[0].name) | $4"; }
for launches in exec=20 fork=20 graph=30 reset=10 _exit=10 quick_exit=10; do
  is "${launches%=*}" launches '^chain' ".value == ${launches#*=}"
done
is exec time copies '.value > 0'
is exec time idle '.value > 0'
is no-wait time process '.value > 0'
is crash time process '.verdict == "failed" and (.note | startswith("crashed (Aborted)"))'
is bad-launch time process '.verdict == "failed" and (.note | test("Launch.* failed with CUDA error"))'
is bad-address time process '.verdict == "failed" and (.note | contains("illegal memory access"))'
is says-fail time process '.verdict == "wrong"'
is nothing time process '.verdict == "failed" and (.note | contains("launched no kernel"))'

time_of() { jq "[.rows[] | select(.benchmark == \"$1\" and .metric == \"time\" and (.item | test(\"$2\")))][0].value" stdout; }
for pair in short=50000 long=500000; do
  traced=$(time_of "${pair%=*}" '^chain')
  harness=$(time_of harness "/${pair#*=}\$")
  echo "traced $traced s, on the harness $harness s"
  json "$traced / $harness - 1 | fabs < 0.01"
done

# Ten times the launches take no more memory.
peak() {
  mkdir "trace$1"
  CUBENCH_TRACE=trace$1 CUDA_INJECTION64_PATH=$(find "$PWD/run" -name '*tracer*.so') \
    run/bin/0001-000/program plain "$1" 1 | sed -n 's/^peak \([0-9]*\).*/\1/p'
  grep -qP "^kernel\t\d+\t$1\t" "trace$1"/* || fail "launches were lost"
}
few=$(peak 200000)
many=$(peak 2000000)
echo "peak memory: $few KiB for 200,000 launches, $many KiB for 2,000,000"
((many < few + 16384)) || fail "memory grows with the launches"

# A program's own timing comes from a process that is not traced, and its kernels from one that is.
scenario own-timing
cat >k.cu <<'CUDA'
#include <cstdio>
#include <cstdlib>
__global__ void k() {}
int main() {
  k<<<1, 1>>>();
  std::printf("took %d.000 ms\n", std::getenv("CUDA_INJECTION64_PATH") != nullptr ? 2 : 1);
  return cudaDeviceSynchronize();
}
CUDA
printf '[[benchmark]]\nsources = "k.cu"\ntime = "took (.*) (ms)"\n' >cubench.toml
exits 0 cubench run -t a=nvcc --compile-rounds 1 --format json
json 'row("time"; "^time"; "a").value == 0.001 and row("launches"; "^k"; "a").value == 1'
