// C = A B' for square row-major matrices, on the tensor cores by mma.sync. Bound: 2 n^3 operations.
//
// Eight warps, each with 128 registers of sums, make 128 columns of 256 rows (128 in f64). Rows of A and B
// stream through a ring of shared-memory stages, one 128-byte line of each row in a stage.
#pragma once

#include "../common/mma.cuh"

namespace tuned {

constexpr int kThreads = 256;
constexpr int kWarpColumns = 64;
constexpr int kBlockColumns = 2 * kWarpColumns;
constexpr int kMostBlockRows = 256;

template <class F>
struct Gemm {
  static constexpr int kBlockRows = kMostBlockRows * sizeof(float) / sizeof(typename F::Sum);
  static constexpr int kWarpRows = kBlockRows / 4;
  static constexpr int kDepth = 128 / sizeof(typename F::Value);
  static constexpr int kStride = kDepth + mma::kRowPadding;

  struct Stage {
    typename F::Value a[kBlockRows][kStride];
    typename F::Value b[kBlockColumns][kStride];
  };
};

template <class Value, int kRows, int kStride>
__device__ __forceinline__ void stage_slab(Value (&slab)[kRows][kStride], const Value* from, int depth) {
  constexpr int kWidth = kVectorBytes / sizeof(Value);
  constexpr int kColumns = (kStride - mma::kRowPadding) / kWidth;
  const int x = threadIdx.x % kColumns * kWidth;
#pragma unroll
  for (int first = 0; first < kRows; first += kThreads / kColumns) {
    const int row = first + (threadIdx.x / kColumns);
    copy_async<kVectorBytes>(&slab[row][x], from + (row * depth) + x);
  }
}

// Tensor cores truncate, which biases a long sum. In f32 they add up one step, and an FADD does the rest.
template <class F>
__device__ __forceinline__ void accumulate(typename F::Sum (&sums)[4], const mma::A<F>& a,
                                           const mma::B<F>& b) {
  if constexpr (std::is_same_v<typename F::Value, float>) {
    float step[4] = {};
    mma::multiply(step, a, b);
#pragma unroll
    for (int i = 0; i < 4; ++i) sums[i] += step[i];
  } else {
    mma::multiply(sums, a, b);
  }
}

// A row of A or B has `depth` values of the format.
template <class F>
__global__ void __launch_bounds__(kThreads) gemm(const typename F::Value* a, const typename F::Value* b,
                                                 typename F::Sum* c, int n, int depth, int stage_count) {
  using G = Gemm<F>;
  using Sum = typename F::Sum;
  constexpr int kRowTiles = G::kWarpRows / mma::kM;
  constexpr int kColumnTiles = kWarpColumns / mma::kN;
  extern __shared__ uint4 shared[];
  auto* stages = reinterpret_cast<typename G::Stage*>(shared);
  const int lane = threadIdx.x % kWarp;
  const int half = threadIdx.x / (kThreads / 2);
  const int warp_row = threadIdx.x / kWarp % 4 * G::kWarpRows;
  const int warp_column = half * kWarpColumns;

  int filled = 0;
  const auto fill = [&](int into) {
    if (filled == depth) return;
    stage_slab(stages[into].a, a + (blockIdx.y * G::kBlockRows * depth) + filled, depth);
    stage_slab(stages[into].b, b + (blockIdx.x * kBlockColumns * depth) + filled, depth);
    filled += G::kDepth;
  };
  StageRing ring(stage_count, fill);

  Sum sums[kRowTiles][kColumnTiles][4] = {};
  for (int done = 0; done < depth; done += G::kDepth) {
    const typename G::Stage& stage = stages[ring.acquire(fill)];
#pragma unroll
    for (int step = 0; step < G::kDepth / mma::kK; ++step) {
      if (step < 2 && step == half) ring.refill(fill);  // in turn, so that one half is always multiplying
      mma::A<F> rows[kRowTiles];
#pragma unroll
      for (int m = 0; m < kRowTiles; ++m) {
        rows[m] = mma::load_a<F>(&stage.a[warp_row + (m * mma::kM)][step * mma::kK], G::kStride, lane);
      }
#pragma unroll
      for (int j = 0; j < kColumnTiles; j += 2) {
        mma::B<F> columns[2];
        mma::load_two_b(columns, &stage.b[warp_column + (j * mma::kN)][step * mma::kK], G::kStride, lane);
#pragma unroll
        for (int i = 0; i < 2 * kRowTiles; ++i)
          accumulate(sums[i / 2][j + (i % 2)], rows[i / 2], columns[i % 2]);
      }
    }
  }

  Sum* own = c + (((blockIdx.y * G::kBlockRows) + warp_row + (lane / 4)) * n) + (blockIdx.x * kBlockColumns) +
             warp_column + (lane % 4 * 2);
#pragma unroll
  for (int row = 0; row < 2 * kRowTiles; ++row) {
#pragma unroll
    for (int j = 0; j < kColumnTiles; ++j) {
      const Sum* pair = &sums[row / 2][j][row % 2 * 2];
      store_pack(own + (row * 8 * n) + (j * mma::kN), Pack<Sum, 2>{{pair[0], pair[1]}});
    }
  }
}

template <class In, class Out>
cubench::Operation prepare_gemm(const In* a, const In* b, Out* c, int n) {
  using F = std::conditional_t<sizeof(In) == 8, mma::F64,
                               std::conditional_t<sizeof(In) == 4, mma::F32Long, mma::F16Pairs>>;
  using Value = typename F::Value;
  const int stages = StageRing::stages_for(sizeof(typename Gemm<F>::Stage));
  const size_t bytes = stages * sizeof(typename Gemm<F>::Stage);
  allow_shared_memory(gemm<F>, bytes);
  const dim3 blocks(n / kBlockColumns, n / Gemm<F>::kBlockRows);
  const int depth = n * sizeof(In) / sizeof(Value);
  return [=](cudaStream_t stream) {
    gemm<F><<<blocks, kThreads, bytes, stream>>>(reinterpret_cast<const Value*>(a),
                                                 reinterpret_cast<const Value*>(b), c, n, depth, stages);
  };
}

}  // namespace tuned
