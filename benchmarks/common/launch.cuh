// Small things that every benchmark of the suite needs to name its cases and size its launches.
#pragma once

#include <cubench/harness.cuh>

constexpr int kWarp = 32;
constexpr unsigned kAllLanes = ~0U;

using Sizes = std::vector<std::string>;

template <class T>
__host__ __device__ constexpr T ceil_div(T amount, std::type_identity_t<T> unit) {
  return (amount + unit - 1) / unit;
}

template <class T>
__host__ __device__ constexpr T round_up(T amount, std::type_identity_t<T> unit) {
  return ceil_div(amount, unit) * unit;
}

// At least one block, because an empty grid is an error.
inline unsigned blocks_for(size_t items, size_t items_per_block) {
  return static_cast<unsigned>(items == 0 ? 1 : ceil_div(items, items_per_block));
}

__device__ inline size_t global_thread() {
  return (size_t{blockIdx.x} * blockDim.x) + threadIdx.x;
}

__device__ inline size_t grid_threads() {
  return size_t{gridDim.x} * blockDim.x;
}

// Of the current device.
inline int device_attribute(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  CUBENCH_CHECK(cudaGetDevice(&device));
  CUBENCH_CHECK(cudaDeviceGetAttribute(&value, attribute, device));
  return value;
}

// The TYPE in a case's name: "i8", "f64".
template <class T>
std::string type_name() {
  return std::string(std::is_floating_point_v<T> ? "f" : "i").append(std::to_string(8 * sizeof(T)));
}

// Elements that move in one load or store.
template <class T, int kCount>
struct alignas(sizeof(T) * kCount) Pack {
  T at[kCount];
};

// The widest load or store that a thread has.
constexpr int kVectorBytes = 16;

template <class T>
using Vector = Pack<T, kVectorBytes / sizeof(T)>;

// Moves a pack as one of CUDA's built-in types: a struct's copy is one access only if the compiler says so.
template <int kBytes>
using Bits = std::conditional_t<
    kBytes == 16, uint4,
    std::conditional_t<kBytes == 8, uint2, std::conditional_t<kBytes == 4, unsigned, unsigned short>>>;

template <class P>
__device__ __forceinline__ P load_pack(const void* from) {
  const auto bits = *static_cast<const Bits<sizeof(P)>*>(from);
  P pack;
  memcpy(&pack, &bits, sizeof pack);
  return pack;
}

template <class P>
__device__ __forceinline__ void store_pack(void* to, const P& pack) {
  Bits<sizeof(P)> bits;
  memcpy(&bits, &pack, sizeof pack);
  *static_cast<Bits<sizeof(P)>*>(to) = bits;
}

namespace cubench::reference {

template <class Step>
__global__ void for_each_index(size_t n, Step step) {
  for (size_t i = global_thread(); i < n; i += grid_threads()) step(i);
}

// Runs `step(i)` on the device for every i below n, to make inputs and expected values.
template <class Step>
void for_each(size_t n, Step step) {
  constexpr int kBlocks = 2048;
  constexpr int kThreads = 256;
  for_each_index<<<kBlocks, kThreads>>>(n, step);
  CUBENCH_CHECK(cudaGetLastError());
}

}  // namespace cubench::reference
