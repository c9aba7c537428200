// What the two tuned kernels share. The nearest centre is the one with the least score |c|^2 - 2 x.c, so the
// work is a matrix product whose sums start at |c|^2 and never leave the registers.
#pragma once

#include "../common/mma.cuh"
#include "step.cuh"

namespace tuned {

// A warp scores 32 points, one for each lane, as two matrix tiles.
constexpr int kPointTiles = kWarp / mma::kM;

// The centres, ready for the product. Missing coordinates are 0, and missing centres have an infinite norm.
template <class T>
struct PackedCentres {
  uint4* fragments;  // -2 c as mma::B, by [tile of 8 centres][step of 8 coordinates][lane]
  T* norms;
  int tiles;
  int steps;
};

// A warp packs one tile.
template <class F, class T>
__global__ void pack_centres(const T* centres, PackedCentres<T> packed, Shape shape) {
  const int lane = threadIdx.x;
  const int j = (blockIdx.x * mma::kN) + (lane / 4);
  double norm = 0;
  for (int step = 0; step < packed.steps; ++step) {
    mma::B<F> fragment;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int x = (step * mma::kK) + (half * 4) + (lane % 4);
      const T value = j < shape.k && x < shape.d ? __ldg(&centres[(j * shape.d) + x]) : 0;
      norm += double{value} * value;
      fragment.set(half, -2 * value);
    }
    store_pack(&packed.fragments[(((blockIdx.x * packed.steps) + step) * kWarp) + lane], fragment);
  }
  norm += __shfl_xor_sync(kAllLanes, norm, 1);
  norm += __shfl_xor_sync(kAllLanes, norm, 2);
  if (lane % 4 == 0) packed.norms[j] = j < shape.k ? static_cast<T>(norm) : T{INFINITY};
}

template <class T>
struct Candidate {
  T score = INFINITY;
  int label = 0;

  // For candidates in any order.
  __device__ __forceinline__ void keep_better(Candidate other) {
    if (other.score < score || (other.score == score && other.label < label)) *this = other;
  }
};

// A warp's scores of its points against kTiles tiles of centres.
template <class T, int kTiles>
struct Scores {
  T sums[kPointTiles][kTiles][4];

  __device__ __forceinline__ void start(const T* norms, int first_tile, int lane) {
#pragma unroll
    for (int n = 0; n < kTiles; ++n) {
      const auto pair = load_pack<Pack<T, 2>>(norms + ((first_tile + n) * mma::kN) + (lane % 4 * 2));
#pragma unroll
      for (int i = 0; i < kPointTiles * 4; ++i) sums[i / 4][n][i % 4] = pair.at[i % 2];
    }
  }
};

// The best centre so far, among those that this lane has seen, for points lane / 4 + 0, 8, 16 and 24.
template <class T>
struct Nearest {
  Candidate<T> best[2 * kPointTiles];

  // Tiles must come in rising order.
  template <int kTiles>
  __device__ __forceinline__ void consider(const Scores<T, kTiles>& scores, int first_tile) {
#pragma unroll
    for (int n = 0; n < kTiles; ++n) {
#pragma unroll
      for (int i = 0; i < kPointTiles * 4; ++i) {
        const T score = scores.sums[i / 4][n][i % 4];
        Candidate<T>& own = best[i / 2];
        const bool better = score < own.score;
        own.score = better ? score : own.score;
        own.label = better ? ((first_tile + n) * mma::kN) + (i % 2) : own.label;
      }
    }
  }

  // The point whose winner `finish` gives this lane.
  static __device__ __forceinline__ int point_of(int lane) { return (lane % 4 * 8) + (lane / 4); }

  // The four lanes that share four points trade halves twice, and each ends with one point's winner.
  __device__ __forceinline__ Candidate<T> finish(int lane) {
#pragma unroll
    for (Candidate<T>& own : best) own.label += lane % 4 * 2;
    return trade(trade(best[0], best[1], lane, 1), trade(best[2], best[3], lane, 1), lane, 2);
  }

 private:
  static __device__ __forceinline__ Candidate<T> trade(Candidate<T> low, Candidate<T> high, int lane,
                                                       int bit) {
    const bool upper = (lane & bit) != 0;
    Candidate<T> kept{upper ? high.score : low.score, upper ? high.label : low.label};
    kept.keep_better({__shfl_xor_sync(kAllLanes, upper ? low.score : high.score, bit),
                      __shfl_xor_sync(kAllLanes, upper ? low.label : high.label, bit)});
    return kept;
  }
};

// Blocks add their points into one of several copies of the totals. That spreads the atomics, and keeps each
// sum in T short; the copies are added in double.
template <class T>
struct PartialTotals {
  T* sums;           // [copy][k][d]
  unsigned* counts;  // [copy][k]
  int copies;

  [[nodiscard]] __device__ T* own_sums(Shape shape) const {
    return sums + (static_cast<size_t>(blockIdx.x % copies) * shape.centre_values());
  }
  [[nodiscard]] __device__ unsigned* own_counts(Shape shape) const {
    return counts + (static_cast<size_t>(blockIdx.x % copies) * shape.k);
  }
};

// Atomically adds 16 bytes of values in global memory.
template <class T>
__device__ __forceinline__ void add_vector(T* to, const Vector<T>& values) {
#pragma unroll
  for (size_t i = 0; i < kVectorBytes / sizeof(T); ++i) atomicAdd(to + i, values.at[i]);
}

#if __CUDA_ARCH__ >= 900
template <>
__device__ __forceinline__ void add_vector(float* to, const Vector<float>& values) {
  asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(to), "f"(values.at[0]),
               "f"(values.at[1]), "f"(values.at[2]), "f"(values.at[3]));
}
#endif

constexpr int kGatherWarps = 32;

// Adds the copies up and leaves them zero for the next step. A lane takes a value, and a warp some copies.
template <class T>
__global__ void __launch_bounds__(kGatherWarps* kWarp)
    gather_totals(PartialTotals<T> partial, double* totals, Shape shape) {
  __shared__ double warp_sums[kGatherWarps][kWarp];
  const int i = (blockIdx.x * kWarp) + threadIdx.x;
  const auto take = [&](auto* first, size_t stride) {
    double sum = 0;
#pragma unroll 4
    for (int copy = threadIdx.y; copy < partial.copies; copy += blockDim.y) sum += first[copy * stride];
    for (int copy = threadIdx.y; copy < partial.copies; copy += blockDim.y) first[copy * stride] = 0;
    return sum;
  };
  double sum = 0;
  if (i < shape.centre_values()) {
    sum = take(partial.sums + i, shape.centre_values());
  } else if (i < shape.total_values()) {
    sum = take(partial.counts + (i - shape.centre_values()), shape.k);
  }
  warp_sums[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y != 0 || i >= shape.total_values()) return;
  for (unsigned warp = 1; warp < blockDim.y; ++warp) sum += warp_sums[warp][threadIdx.x];
  totals[i] = sum;
}

}  // namespace tuned
