#!/usr/bin/env bash
# Replay in programs that use what real ones do. Each prints an exact sum, which must be the same in the baseline's
# process, where kernels are replayed, as in the other's.
source "$(dirname "$0")/../cli/lib.sh"

needs_gpu

# is BENCHMARK METRIC ITEM_REGEX CONDITION
is() { json ".rows |= map(select(.benchmark == \"$1\")) | row(\"$2\"; \"$3\"; \"b\") | $4"; }
two=(-t a=nvcc -t 'b=nvcc -Xptxas -O1' --compile-rounds 1 --threshold 20% --method replay --format json)

cp "$fixtures/programs/features.cu" .
scenario features features.cu
replayed=(plain cluster cooperative graph nested texture variables printing pool managed pinned reset full)
for mode in "${replayed[@]}" threads waiting answered pointer racing; do
  printf '[[benchmark]]\nname = "%s"\nsources = "features.cu"\nargs = "%s"\ncompare = "^(?:sum|first) .*"\n' "$mode" "$mode"
done >cubench.toml
exits 0 cubench run "${two[@]}" -o run
for mode in "${replayed[@]}"; do
  is "$mode" time '^stir' '.method == "replay" and .verdict != "undecided"'
  is "$mode" output '^stir' '.verdict == "identical" and (.note | startswith("the same bytes in"))'
done
is threads output '^stir' '.verdict == "identical" and .method == "replay"'
is racing output '^append' '.verdict == "unstable"'
is waiting time '^await' '.note | contains("not replayed: the GPU waits")'
is answered time '^ask' '.note | contains("not replayed: it did not end")'
is answered time '^stir' '.method == "replay"'
is pointer time '^stir' '.note | contains("not replayed: it calls through a pointer")'
jq -se '[.[].trial | select(.benchmark == "printing" and .round == null) | .results[0].launches] == [40, 40]' run/trials.jsonl >/dev/null ||
  fail "replayed launches were counted"

# What the baseline's process really printed, each line as often as the other's.
cat >watch.sh <<'END'
"$@" | tee -a "$SEEN"
END
mkdir direct && cp features.cu watch.sh direct/
printf 'main: features.cu\n\tnvcc -O2 features.cu -o main\n' >direct/Makefile
printf '[[benchmark]]\nmake = "direct"\nrun = "sh watch.sh ./main printing"\nenv = { SEEN = "%s" }\n' "$PWD/seen" >cubench.toml
exits 0 cubench run "${two[@]}"
[[ $(sort seen | uniq -c | awk '{ print $1 }' | sort -u) == "$(grep -c '^sum' seen)" ]] || fail "replay changed what is printed"

scenario separable
cat >library.cu <<'CUDA'
__device__ float stepped(float value);
__global__ void advance(float* data) { data[threadIdx.x] = stepped(data[threadIdx.x]); }
void run(float* data) { advance<<<1, 256>>>(data); }
CUDA
cat >step.cu <<'CUDA'
static __device__ float term = 1;
__device__ float stepped(float value) { for (int i = 0; i < 9999; ++i) value = value * 0.999F + term; return value; }
CUDA
cat >main.cu <<'CUDA'
void run(float* data);
int main() { float* data; cudaMalloc(&data, 1024); for (int i = 0; i < 9; ++i) run(data); return cudaDeviceSynchronize(); }
CUDA
cat >Makefile <<'MAKE'
main: main.cu libstep.so
	nvcc main.cu -L. -lstep -Xlinker -rpath='$$ORIGIN' -o main
libstep.so: library.cu step.cu
	nvcc -rdc=true -shared -Xcompiler -fPIC library.cu step.cu -o libstep.so
MAKE
exits 0 cubench run . "${two[@]}"
json 'row("output"; "^advance"; "b").verdict == "identical" and row("time"; "^advance"; "b").method == "replay"'

scenario device-runtime
cat >heap.cu <<'CUDA'
__device__ int* kept;
__global__ void grow() { kept = static_cast<int*>(malloc(1 << 20)); if (kept == nullptr) __trap(); }
int main() { for (int i = 0; i < 4; ++i) grow<<<1, 1>>>(); return cudaDeviceSynchronize(); }
CUDA
exits 0 cubench run heap.cu "${two[@]}"
json 'row("time"; "^grow"; "b").note | contains("allocates memory in device code")'

# The budget ends a program that would run for a minute.
scenario partial
cat >long.cu <<'CUDA'
__global__ void spin(float* out) { float v = *out; for (int i = 0; i < 200000; ++i) v = v * 0.5F + 1; *out = v; }
int main() { float* out; cudaMalloc(&out, 4); for (int i = 0; i < 100000; ++i) spin<<<1, 1>>>(out); return cudaDeviceSynchronize(); }
CUDA
exits 0 cubench run long.cu "${two[@]}" --budget 4s
json 'row("time"; "^spin"; "b") | .verdict != "undecided" and (.note | contains("partial"))'
