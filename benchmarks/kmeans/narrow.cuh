// The tuned kernel for points of up to 64 coordinates. Bound: 2 n d k operations, or one read of the points.
//
// Warps work alone, with no barrier between them. Each copies 32 points into its own shared memory, scores
// them against all centres, which come through L1, and adds them to the totals while it still has them.
#pragma once

#include "scores.cuh"

namespace tuned {

// Longer points leave room for too few warps, and are where the wide kernel's cheaper product is accurate.
constexpr int kNarrowCoordinates = 64;
// With more warps, their points take the room in L1 that the centres need.
constexpr int kNarrowWarps = 8;
// Up to this many centres, each lane keeps its own sums in shared memory (512 bytes a centre and warp),
// because atomics on so few addresses queue up.
constexpr int kPrivateCentres = kWarp;

template <class T>
using NarrowFormat = std::conditional_t<sizeof(T) == 8, mma::F64, mma::F32>;

// Calls `visit(i)` for i = lane, lane + 32, ..., in batches of four that the whole warp makes together, so i
// can pass `count`. Loops here are unrolled by hand: clang will not unroll a loop of unknown length around a
// shuffle or inline PTX.
template <class Visit>
__device__ __forceinline__ void for_each_in_warp(int count, int lane, Visit visit) {
  constexpr int kBatch = 4;
#pragma unroll 1
  for (int first = 0; first < count; first += kBatch * kWarp) {
#pragma unroll
    for (int i = 0; i < kBatch; ++i) visit(first + (i * kWarp) + lane);
  }
}

// Splits an index into a tile's row and column with a multiplication. Exact below 2^14, for up to 64 columns.
struct RowSplitter {
  static constexpr int kShift = 20;
  int columns;
  unsigned reciprocal;

  explicit RowSplitter(int row_length)
      : columns(row_length), reciprocal(ceil_div(1U << kShift, row_length)) {}
  [[nodiscard]] __device__ int row(int i) const { return static_cast<int>((i * reciprocal) >> kShift); }
};

struct NarrowLayout {
  int stride;            // between points in shared memory
  bool vectors;          // whether points are whole 16-byte vectors
  RowSplitter by_value;  // d columns
  RowSplitter by_vector;
  int private_centres;  // k, or 0 where points go straight to the totals

  template <class T>
  [[nodiscard]] __host__ __device__ int warp_bytes() const {
    return (kWarp * stride * sizeof(T)) + (private_centres * kWarp * (kVectorBytes + sizeof(unsigned)));
  }
};

template <class T>
__device__ __forceinline__ void stage_points(T* tile, const T* from, int rows, const NarrowLayout& layout,
                                             int lane) {
  const auto copy = [&]<int kBytes>(RowSplitter splitter) {
    constexpr int kWidth = kBytes / sizeof(T);
    const int gap = layout.stride - (splitter.columns * kWidth);
    for_each_in_warp(rows * splitter.columns, lane, [&](int i) {
      const int row = splitter.row(i);
      if (row < rows) copy_async<kBytes>(tile + (i * kWidth) + (row * gap), from + (i * kWidth));
    });
  };
  if (layout.vectors) {
    copy.template operator()<kVectorBytes>(layout.by_vector);
  } else {
    copy.template operator()<sizeof(T)>(layout.by_value);
  }
  commit_copies();
}

template <int kTiles, class T>
__device__ __forceinline__ void score_tiles(Nearest<T>& nearest, const T* tile, int stride,
                                            const PackedCentres<T>& centres, int first_tile, int lane) {
  using F = NarrowFormat<T>;
  Scores<T, kTiles> scores;
  scores.start(centres.norms, first_tile, lane);
  const int tile_stride = centres.steps * kWarp;
  const uint4* fragments = centres.fragments + (first_tile * tile_stride) + lane;
  const auto multiply = [&](int step) {
    mma::B<F> b[kTiles];
#pragma unroll
    for (int n = 0; n < kTiles; ++n) {
      b[n] = load_pack<mma::B<F>>(fragments + (n * tile_stride) + (step * kWarp));
    }
#pragma unroll
    for (int m = 0; m < kPointTiles; ++m) {
      const mma::A<F> a = mma::load_a<F>(tile + (m * mma::kM * stride) + (step * mma::kK), stride, lane);
#pragma unroll
      for (int n = 0; n < kTiles; ++n) mma::multiply(scores.sums[m][n], a, b[n]);
    }
  };
#pragma unroll 1
  for (int step = 0; step + 1 < centres.steps; step += 2) {
    multiply(step);
    multiply(step + 1);
  }
  if (centres.steps % 2 == 1) multiply(centres.steps - 1);
  nearest.consider(scores, first_tile);
}

// `label` is that of the lane's own point.
template <class T>
__device__ __forceinline__ void add_values(T* sums, const T* tile, int rows, int label,
                                           const NarrowLayout& layout, int lane) {
  const int d = layout.by_value.columns;
  for_each_in_warp(rows * d, lane, [&](int i) {
    const int row = layout.by_value.row(i);
    const int x = i - (row * d);
    const int to = __shfl_sync(kAllLanes, label, row);
    if (row < rows) atomicAdd(&sums[(to * d) + x], tile[(row * layout.stride) + x]);
  });
}

template <class T>
__device__ __forceinline__ void add_vectors(T* sums, const T* tile, int rows, int label,
                                            const NarrowLayout& layout, int lane) {
  constexpr int kWidth = kVectorBytes / sizeof(T);
  const int columns = layout.by_vector.columns;
  for_each_in_warp(rows * columns, lane, [&](int i) {
    const int row = layout.by_vector.row(i);
    const int x = (i - (row * columns)) * kWidth;
    const int to = __shfl_sync(kAllLanes, label, row);
    if (row < rows) {
      add_vector(&sums[(to * columns * kWidth) + x], load_pack<Vector<T>>(&tile[(row * layout.stride) + x]));
    }
  });
}

// A lane's own sums and counts, by centre. Lane l sums vector l % columns of every (32 / columns)th point.
template <class T>
class PrivateTotals {
 public:
  __device__ PrivateTotals(void* memory, const NarrowLayout& layout, int lane)
      : sums_(static_cast<uint4*>(memory) + lane),
        counts_(reinterpret_cast<unsigned*>(sums_ - lane + (layout.private_centres * kWarp)) + lane),
        rows_at_once_(layout.by_vector.row(kWarp)),
        own_row_(layout.by_vector.row(lane)),
        own_x_((lane - (own_row_ * layout.by_vector.columns)) * kWidth) {}

  __device__ __forceinline__ void add(const T* tile, int stride, int rows, int label, int lane) const {
    if (lane < rows) ++counts_[label * kWarp];
    for (int first = 0; first < rows; first += rows_at_once_) {
      const int row = first + own_row_;
      uint4* to = sums_ + (__shfl_sync(kAllLanes, label, row) * kWarp);
      if (row >= rows || own_row_ >= rows_at_once_) continue;
      const auto point = load_pack<Vector<T>>(tile + (row * stride) + own_x_);
      auto sum = load_pack<Vector<T>>(to);
#pragma unroll
      for (int i = 0; i < kWidth; ++i) sum.at[i] += point.at[i];
      store_pack(to, sum);
    }
  }

  // Adds the warp's sums and counts to the block's totals.
  __device__ void flush(T* sums, unsigned* counts, const NarrowLayout& layout, int lane) const {
    const int d = layout.by_value.columns;
    for (int i = lane; i < layout.private_centres * d; i += kWarp) {
      const int j = layout.by_value.row(i);
      const T* own = reinterpret_cast<const T*>(sums_ - lane + (j * kWarp)) + (i - (j * d));
      T sum = 0;
      for (int row = 0; row < rows_at_once_; ++row) sum += own[row * layout.by_vector.columns * kWidth];
      atomicAdd(&sums[i], sum);
    }
    if (lane >= layout.private_centres) return;
    const unsigned* own = counts_ - lane + (lane * kWarp);
    unsigned count = 0;
    for (int i = 0; i < kWarp; ++i) count += own[(lane + i) % kWarp];  // each lane in another bank
    atomicAdd(&counts[lane], count);
  }

 private:
  static constexpr int kWidth = kVectorBytes / sizeof(T);

  uint4* sums_;
  unsigned* counts_;
  int rows_at_once_;
  int own_row_;
  int own_x_;
};

// In float, two blocks fit the registers.
template <class T>
__global__ void __launch_bounds__(kNarrowWarps* kWarp, sizeof(T) == 4 ? 2 : 1)
    assign_narrow(const T* __restrict__ points, PackedCentres<T> centres, int* labels,
                  PartialTotals<T> partial, Shape shape, NarrowLayout layout) {
  extern __shared__ uint4 shared[];
  const int lane = threadIdx.x % kWarp;
  const int warp = threadIdx.x / kWarp;
  int first = ((warp * gridDim.x) + blockIdx.x) * kWarp;
  if (first >= shape.n) return;
  const int warp_vectors = layout.warp_bytes<T>() / kVectorBytes;
  uint4* own = shared + (warp * warp_vectors);
  for (int i = lane; i < warp_vectors; i += kWarp) own[i] = {};
  __syncwarp();
  T* tile = reinterpret_cast<T*>(own);
  const PrivateTotals<T> private_totals(tile + (kWarp * layout.stride), layout, lane);

  T* sums = partial.own_sums(shape);
  unsigned* counts = partial.own_counts(shape);
  const int round = gridDim.x * blockDim.x;
  for (; first < shape.n; first += round) {
    const int rows = min(kWarp, shape.n - first);
    const T* from = points + (static_cast<size_t>(first) * shape.d);
    stage_points(tile, from, rows, layout, lane);
    if (first + round + kWarp <= shape.n) {
      prefetch_to_l2(from + (static_cast<size_t>(round) * shape.d), kWarp * shape.d * sizeof(T), lane);
    }
    wait_for_copies<0>();
    __syncwarp();

    // Four tiles of centres at a time share each load of the points, and still leave registers to spare.
    Nearest<T> nearest;
    int done = 0;
    for (; done + 4 <= centres.tiles; done += 4) {
      score_tiles<4>(nearest, tile, layout.stride, centres, done, lane);
    }
    if (done + 2 <= centres.tiles) {
      score_tiles<2>(nearest, tile, layout.stride, centres, done, lane);
      done += 2;
    }
    if (done < centres.tiles) score_tiles<1>(nearest, tile, layout.stride, centres, done, lane);
    // Undoes Nearest::point_of, so that lane l has point l.
    const int label = __shfl_sync(kAllLanes, nearest.finish(lane).label, (lane % 8 * 4) + (lane / 8));

    if (lane < rows) labels[first + lane] = label;
    if (layout.private_centres > 0) {
      private_totals.add(tile, layout.stride, rows, label, lane);
    } else {
      if (lane < rows) atomicAdd(&counts[label], 1);
      if (sizeof(T) == 4 && layout.vectors) {
        add_vectors(sums, tile, rows, label, layout, lane);
      } else {
        add_values(sums, tile, rows, label, layout, lane);
      }
    }
    __syncwarp();
  }
  private_totals.flush(sums, counts, layout, lane);
}

}  // namespace tuned
