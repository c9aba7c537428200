#!/usr/bin/env bash
# Without a GPU: each known difference between nvcc and clang gets its cause, and its control gets none.
source "$(dirname "$0")/lib.sh"

needs_toolchain clang-22
export CUDA_VISIBLE_DEVICES=

scenario known
exits 0 cubench run "$fixtures"/kernels/{byval,sqrt,unroll,vector}_*.cu -t a=nvcc -t b=clang-22 --arch sm_90 --compile-rounds 1 -o out --format json
json 'row("stack"; "^grade_value"; "a").value == 0 and row("stack"; "^grade_value"; "b").value == 544'
json 'row("code"; "^grade_value"; "b").note | test("struct passed by value")'
json 'row("code"; "^moments_plain"; "b").note | test("stack 0 → 64 B: a loop is not unrolled")'
for control in grade_ref moments_pragma root_libm root_rounded pack_in_place; do
  json "row(\"code\"; \"^$control\"; \"b\").note | test(\"^(no evident cause|same )\")"
done
json '[.rows[] | select(.item == "unroll_accumulators.cu" and .value > 0 and .variant == "b") | .metric] | sort ==
  ["binary_size", "cpu_time", "peak_memory", "phase.front_end", "phase.host", "phase.ptxas", "wall_time"]'
json 'row("phase.front_end"; "^unroll"; "a").value | . > 0'
json '[.rows[] | select(.section == "runtime" or .item == "(link)")] == []'
exits 1 cubench report out --fail-on 'stack>0'
holds stdout "544 B"

scenario raw-defaults
exits 0 build_once "$fixtures/kernels/sqrt_default_precision.cu" -t a=nvcc -t 'b=clang-22 -O3' --raw-defaults
json 'row("code"; "^root_libm"; "b").note == "sqrt is approximate"'
json 'row("code"; "^root_rounded"; "b").note | test("sqrt") | not'
json '.warnings | any(test("sqrtf is approximate"))'

# Kernels pair up whatever their linkage, for each architecture, and with separable compilation.
scenario pairing
cat >names.cu <<'CUDA'
static __global__ void hidden(int* x) { *x = 1; }
namespace { __global__ void unnamed(int* x) { *x = 2; } }
template <class F> __global__ void apply(F f) { f(); }
void launch(int* x) { hidden<<<1, 1>>>(x); unnamed<<<1, 1>>>(x); apply<<<1, 1>>>([=] __device__() { *x = 3; }); }
CUDA
exits 0 build_once names.cu --arch sm_80 -t a=nvcc -t b=clang-22 -t 'c=nvcc -rdc=true' -t 'd=clang-22 -rdc=true' -t e=nvcc
json '[.rows[] | select(.metric == "code")] | length == 30 and all(.verdict != "skipped" and .verdict != null)'
exits 0 cubench build names.cu "$fixtures/kernels/byval_struct_helper.cu" -t nvcc --arch sm_90 --dry-run
[[ $(grep -- --extended-lambda stdout) == *names.cu\ -o\ names.o ]] || fail "only a source with a device lambda pays for them"
exits 0 cubench report --format json
json 'row("code"; "^hidden.*sm_80"; "e").verdict == "identical"'

scenario habits
exits 0 build_once "$fixtures/kernels/costly_habits.cu" -t a=nvcc -t 'b=nvcc -DCOSTLY' -t c=clang-22 -t 'd=nvcc --use_fast_math'
note() { json "row(\"code\"; \"^$1\"; \"$2\").note | test(\"$3\")"; }
note look_up b '^a table moved to constant memory[^;]*$'
note tally b '^an atomic became a compare-and-swap loop'
note sum b '^a loop is unrolled less: a turn loads [0-9]+ → 4 B'
note claim c 'gains atomics of system scope'
note packed c '^SIMD intrinsics are emulated'
note softplus d '^gains approximate exp and log'
note claim b '^same machine code'

scenario ptxas-warnings
exits 0 cubench build "$fixtures"/kernels/{wgmma_serialized,setmaxnreg_ignored}.cu --arch sm_90a --compile-rounds 1 --format json \
  -t 'a=nvcc -DNDEBUG' -t 'b=nvcc -DNO_MIN_BLOCKS'
note tile b '^ptxas runs its wgmma one at a time'
note roles b '^ptxas ignores its setmaxnreg'
