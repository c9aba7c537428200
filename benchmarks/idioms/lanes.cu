// Idioms about what the lanes of a warp do together: branch apart, trade values and contend for atomics.
#include "idiom.cuh"

// divergence: each lane runs its own little program of 16 two-bit instructions. A switch may become jumps or
// selects; the twin computes all four results and selects.

constexpr int kInstructions = 16;
constexpr int kPasses = 4;

static __device__ unsigned step_by_switch(unsigned instruction, unsigned x) {
  switch (instruction) {
    case 0:
      return (x * 2654435761U) + 1;
    case 1:
      return x ^ (x >> 15) ^ (x << 7);
    case 2:
      return x + __brev(x);
    default:
      return (x << 5) - (x >> 3);
  }
}

static __device__ unsigned step_by_masks(unsigned instruction, unsigned x) {
  const unsigned odd = 0 - (instruction & 1);
  const unsigned upper = 0 - (instruction >> 1);
  const unsigned first = (((x * 2654435761U) + 1) & ~odd) | ((x ^ (x >> 15) ^ (x << 7)) & odd);
  const unsigned second = ((x + __brev(x)) & ~odd) | (((x << 5) - (x >> 3)) & odd);
  return (first & ~upper) | (second & upper);
}

template <bool kMasks>
__global__ void interpret(const unsigned* programs, unsigned* out, int n) {
  const int i = thread_index();
  if (i >= n) return;
  const unsigned program = programs[i];
  unsigned x = i;
  for (int at = 0; at < kPasses * kInstructions; ++at) {
    const unsigned instruction = (program >> (at % kInstructions * 2)) & 3;
    x = kMasks ? step_by_masks(instruction, x) : step_by_switch(instruction, x);
  }
  out[i] = x;
}

void run_interpreter(cubench::Case& c, decltype(interpret<false>)* kernel) {
  const int n = int_size(c);
  const unsigned* programs = c.random<unsigned>(n, 0, ~0U);
  auto* out = c.output<unsigned>(n);
  time_kernel(c, kernel, n, programs, out, n);
  c.expect_each(n, "each program gives the result of a table of its steps", [=] __device__(size_t i) {
    auto x = static_cast<unsigned>(i);
    for (int at = 0; at < kPasses * kInstructions; ++at) {
      const unsigned results[] = {(x * 2654435761U) + 1, x ^ (x >> 15) ^ (x << 7), x + __brev(x),
                                  (x << 5) - (x >> 3)};
      x = results[(programs[i] >> (at % kInstructions * 2)) & 3];
    }
    return out[i] == x;
  });
}

// shuffle: each warp sorts 32 keys by a bitonic network. warpSize is not a constant in PTX, so loops over it
// may stay rolled; the twin's have constant bounds and a pragma. The size counts warps.

static __device__ __forceinline__ int exchange(int key, int lane, int run, int distance) {
  const int other = __shfl_xor_sync(kAllLanes, key, distance);
  return ((lane & run) == 0) == ((lane & distance) == 0) ? min(key, other) : max(key, other);
}

__global__ void sort_by_warp_size(const int* in, int* out, int n) {
  const int i = thread_index();
  if (i >= n) return;
  int key = in[i];
  for (int run = 2; run <= warpSize; run *= 2) {
    for (int distance = run / 2; distance > 0; distance /= 2)
      key = exchange(key, i % warpSize, run, distance);
  }
  out[i] = key;
}

__global__ void sort_unrolled(const int* in, int* out, int n) {
  constexpr int kLevels = 5;
  const int i = thread_index();
  if (i >= n) return;
  int key = in[i];
#pragma unroll
  for (int level = 1; level <= kLevels; ++level) {
#pragma unroll
    for (int bit = kLevels - 1; bit >= 0; --bit) {
      if (bit < level) key = exchange(key, threadIdx.x % kWarp, 1 << level, 1 << bit);
    }
  }
  out[i] = key;
}

void run_sort(cubench::Case& c, decltype(sort_unrolled)* kernel) {
  if (c.size() > size_t{1} << 25) cubench::Case::skip("the size must be at most 2^25");
  const int n = int_size(c) * kWarp;
  const int* in = c.random<int>(n, 0, 1000);
  int* out = c.output<int>(n);
  c.bytes(2 * sizeof(int) * n);
  time_kernel(c, kernel, n, in, out, n);
  c.expect_each(n, "each key is at its rank among its warp's inputs", [=] __device__(size_t i) {
    size_t below = 0;
    size_t through = 0;
    for (size_t j = i - (i % kWarp); j < i - (i % kWarp) + kWarp; ++j) {
      below += in[j] < out[i] ? 1 : 0;
      through += in[j] <= out[i] ? 1 : 0;
    }
    return below <= i % kWarp && i % kWarp < through;
  });
}

// atomic_append: threads append to one list. A compiler may merge a warp's atomics into one; the twin does.

constexpr int kKeepBelow = 250;  // a quarter of the values

__global__ void append_each(const int* values, int* kept, int* count, int n) {
  const int i = thread_index();
  if (i < n && values[i] < kKeepBelow) kept[atomicAdd(count, 1)] = i;
}

__global__ void append_by_warp(const int* values, int* kept, int* count, int n) {
  const int i = thread_index();
  const int lane = threadIdx.x % kWarp;
  const bool keep = i < n && values[i] < kKeepBelow;
  const unsigned keepers = __ballot_sync(kAllLanes, keep);
  int first = 0;
  if (lane == 0 && keepers != 0) first = atomicAdd(count, __popc(keepers));
  first = __shfl_sync(kAllLanes, first, 0);
  if (keep) kept[first + __popc(keepers & ((1U << lane) - 1))] = i;
}

void run_append(cubench::Case& c, decltype(append_each)* kernel) {
  const int n = int_size(c);
  const int* values = c.random<int>(n, 0, 999);
  int* kept = c.output<int>(n);
  int* count = c.scratch<int>(1);
  c.before_each(
      [&](cudaStream_t stream) { CUBENCH_CHECK(cudaMemsetAsync(count, 0, sizeof *count, stream)); });
  time_kernel(c, kernel, n, values, kept, count, n);
  const int length = c.download(count, 1)[0];
  c.expect(length >= 0 && length <= n, "the list is no longer than the input");
  int* times_kept = c.scratch<int>(n);
  CUBENCH_CHECK(cudaMemset(times_kept, 0, n * sizeof(int)));
  c.expect_each(length, "each entry is an index that is listed once", [=] __device__(size_t i) {
    return kept[i] >= 0 && kept[i] < n && atomicAdd(&times_kept[kept[i]], 1) == 0;
  });
  c.expect_each(n, "the list holds the indices of the small values",
                [=] __device__(size_t i) { return times_kept[i] == (values[i] < kKeepBelow ? 1 : 0); });
}

CUBENCH_CASES() {
  add_idiom("divergence", "u32", "2097152", run_interpreter, interpret<false>, interpret<true>);
  add_idiom("shuffle", "i32", "524288", run_sort, sort_by_warp_size, sort_unrolled);
  add_idiom("atomic_append", "i32", "4194304", run_append, append_each, append_by_warp);
}
