// The tuned kernel for long points. Bound: 2 n d k operations, or one read of the points.
//
// A block scores 128 points against 128 centres at a time. Both stream through a ring of shared-memory
// stages, 16 coordinates a stage, and the stream runs on from one group of centres into the next. Once the
// labels are known, the points are read again, from L2, and added to the totals.
#pragma once

#include "scores.cuh"

namespace tuned {

template <class T>
struct Wide {
  using Format = std::conditional_t<sizeof(T) == 8, mma::F64, mma::F32Long>;

  // Four warps along the points and two along the centres.
  static constexpr int kPoints = 4 * kWarp;
  static constexpr int kThreads = 2 * kPoints;
  static constexpr int kWarpTiles = 8;
  static constexpr int kTiles = 2 * kWarpTiles;
  static constexpr int kSteps = 2;
  static constexpr int kDepth = kSteps * mma::kK;
  static constexpr int kStride = kDepth + mma::kRowPadding;
  // 64 sums a thread: in float two blocks fit the registers.
  static constexpr int kBlocksPerSm = sizeof(T) == 4 ? 2 : 1;

  struct Stage {
    uint4 centres[kTiles][kSteps][kWarp];
    T points[kPoints][kStride];
  };
};

template <int kBytes, class T>
__device__ __forceinline__ void stage_slab(typename Wide<T>::Stage& stage, const T* points, int rows, int d,
                                           int first_x) {
  constexpr int kWidth = kBytes / sizeof(T);
  constexpr int kColumns = Wide<T>::kDepth / kWidth;
  const int x = threadIdx.x % kColumns * kWidth;
  const T* from = points + first_x + x;
#pragma unroll
  for (int pass = 0; pass < Wide<T>::kPoints * kColumns / Wide<T>::kThreads; ++pass) {
    const int row = (pass * (Wide<T>::kThreads / kColumns)) + (threadIdx.x / kColumns);
    const bool present = row < rows && first_x + x < d;
    copy_async<kBytes>(&stage.points[row][x], from + (row * d), present);
  }
}

// `centres` is padded to whole groups and slabs.
template <class T>
__global__ void __launch_bounds__(Wide<T>::kThreads, Wide<T>::kBlocksPerSm)
    assign_wide(const T* __restrict__ all_points, PackedCentres<T> centres, int* labels,
                PartialTotals<T> partial, Shape shape, int stage_count) {
  using W = Wide<T>;
  using F = typename W::Format;
  extern __shared__ uint4 shared[];
  __shared__ T winning_scores[W::kPoints];
  __shared__ int winners[W::kPoints];
  auto* stages = reinterpret_cast<typename W::Stage*>(shared);
  const int lane = threadIdx.x % kWarp;
  const int first_row = threadIdx.x % W::kPoints / kWarp * kWarp;
  const int half = threadIdx.x / W::kPoints;
  const int first = blockIdx.x * W::kPoints;
  const int rows = min(W::kPoints, shape.n - first);
  const T* points = all_points + (static_cast<size_t>(first) * shape.d);
  const bool vectors = shape.d * sizeof(T) % kVectorBytes == 0;
  const int slabs = centres.steps / W::kSteps;
  const int used_tiles = ceil_div(shape.k, mma::kN);

  int next_tile = 0;
  int next_slab = 0;
  const auto fill = [&](int into) {
    if (next_tile >= centres.tiles) return;
    typename W::Stage& stage = stages[into];
    if (vectors) {
      stage_slab<kVectorBytes>(stage, points, rows, shape.d, next_slab * W::kDepth);
    } else {
      stage_slab<sizeof(T)>(stage, points, rows, shape.d, next_slab * W::kDepth);
    }
    constexpr int kTileFragments = W::kSteps * kWarp;
#pragma unroll
    for (int pass = 0; pass < W::kTiles * kTileFragments / W::kThreads; ++pass) {
      const int tile = (pass * (W::kThreads / kTileFragments)) + (threadIdx.x / kTileFragments);
      const int at = threadIdx.x % kTileFragments;
      copy_async<kVectorBytes>(
          &stage.centres[tile][at / kWarp][at % kWarp],
          centres.fragments + ((((next_tile + tile) * slabs) + next_slab) * kTileFragments) + at,
          next_tile + tile < used_tiles);
    }
    if (++next_slab == slabs) {
      next_slab = 0;
      next_tile += W::kTiles;
    }
  };
  StageRing ring(stage_count, fill);

  Nearest<T> nearest;
  for (int tile = half * W::kWarpTiles; tile < centres.tiles; tile += W::kTiles) {
    Scores<T, W::kWarpTiles> scores;
    scores.start(centres.norms, tile, lane);
    for (int slab = 0; slab < slabs; ++slab) {
      const typename W::Stage& stage = stages[ring.acquire(fill)];
#pragma unroll
      for (int step = 0; step < W::kSteps; ++step) {
        // In a block with no neighbour, the halves refill in turn, so that one is always multiplying.
        if (step == (W::kBlocksPerSm == 1 ? half : 1)) ring.refill(fill);
        if (tile >= used_tiles) continue;
        mma::A<F> a[kPointTiles];
#pragma unroll
        for (int m = 0; m < kPointTiles; ++m) {
          a[m] = mma::load_a<F>(&stage.points[first_row + (m * mma::kM)][step * mma::kK], W::kStride, lane);
        }
#pragma unroll
        for (int n = 0; n < W::kWarpTiles; ++n) {
          const auto b = load_pack<mma::B<F>>(&stage.centres[(half * W::kWarpTiles) + n][step][lane]);
#pragma unroll
          for (int m = 0; m < kPointTiles; ++m) mma::multiply(scores.sums[m][n], a[m], b);
        }
      }
    }
    nearest.consider(scores, tile);
  }

  Candidate<T> winner = nearest.finish(lane);
  const int row = first_row + Nearest<T>::point_of(lane);
  if (half == 1) {
    winning_scores[row] = winner.score;
    winners[row] = winner.label;
  }
  __syncthreads();
  if (half == 0 && row < rows) {
    winner.keep_better({winning_scores[row], winners[row]});
    winners[row] = winner.label;
    labels[first + row] = winner.label;
    atomicAdd(&partial.own_counts(shape)[winner.label], 1);
  }
  __syncthreads();

  T* sums = partial.own_sums(shape);
  for (int r = threadIdx.x / kWarp; r < rows; r += W::kThreads / kWarp) {
    T* to = sums + (winners[r] * shape.d);
    const T* from = points + (r * shape.d);
    if (sizeof(T) == 4 && vectors) {
      constexpr int kWidth = kVectorBytes / sizeof(T);
      for (int x = lane * kWidth; x < shape.d; x += kWarp * kWidth) {
        add_vector(to + x, load_pack<Vector<T>>(from + x));
      }
    } else {
#pragma unroll 4
      for (int x = lane; x < shape.d; x += kWarp) atomicAdd(to + x, __ldg(from + x));
    }
  }
}

}  // namespace tuned
