// The harness's own kernels: inputs, a cold L2, and the marks around a timed launch.
#pragma once

#include <cubench/harness.cuh>

namespace cubench::detail {

constexpr int kSweepBlocks = 2048;
constexpr int kSweepThreads = 256;

// A hash of the index, so that any element is drawn without its neighbours (the SplitMix64 constants).
__host__ __device__ inline std::uint64_t draw(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t z = seed + ((index + 1) * 0x9E3779B97F4A7C15ULL);
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL;
  return z ^ (z >> 31);
}

// `count` values from `low` on; a count of 0 stands for 2^64.
struct IntegerRange {
  std::uint64_t low;
  std::uint64_t count;
  __device__ std::uint64_t operator()(std::uint64_t bits) const {
    return count == 0 ? bits : low + __umul64hi(bits, count);
  }
};

template <class T>
struct RealRange {
  T low;
  T high;
  __device__ T operator()(std::uint64_t bits) const {
    const T unit = sizeof(T) == 4 ? static_cast<T>(static_cast<unsigned>(bits >> 40)) * T(0x1p-24)
                                  : static_cast<T>(bits >> 11) * T(0x1p-53);
    const T value = low + (unit * (high - low));
    return value < high ? value : low;  // rounding can reach `high`
  }
};

template <class T, class Range>
__global__ void fill_random(T* data, size_t n, std::uint64_t seed, Range range) {
  const size_t stride = size_t{gridDim.x} * blockDim.x;
  for (size_t i = (size_t{blockIdx.x} * blockDim.x) + threadIdx.x; i < n; i += stride) {
    data[i] = static_cast<T>(range(draw(seed, i)));
  }
}

// Evicts by reading. Writing would leave dirty lines, and the timed launch would pay for their write-back.
// The buffer holds zeros, so the store never happens; it keeps the loads alive.
static __global__ void cubench_flush_l2(uint4* buffer, size_t n) {
  const size_t stride = size_t{gridDim.x} * blockDim.x;
  unsigned seen = 0;
  for (size_t i = (size_t{blockIdx.x} * blockDim.x) + threadIdx.x; i < n; i += stride) {
    const uint4 value = buffer[i];
    seen |= value.x | value.y | value.z | value.w;
  }
  if (seen != 0) buffer->x = seen;
}

static __global__ void cubench_end_of_launch() {}

// Holds the stream while the host queues work behind it, so that the host's launch rate is not timed.
// An operation that waits for the stream would never open the gate, hence the limit.
static __global__ void cubench_gate(const volatile unsigned* opened, unsigned ticket,
                                    long long limit_cycles) {
  const long long start = clock64();
  while (*opened < ticket && clock64() - start < limit_cycles) {
  }
}

}  // namespace cubench::detail
