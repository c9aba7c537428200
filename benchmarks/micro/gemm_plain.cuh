// C = A B' for square row-major matrices, as the CUDA programming guide teaches it: tiles in shared memory
// with one output a thread, and WMMA for f16. Bound: 2 n^3 operations.
#pragma once

#include <cuda_fp16.h>
#include <mma.h>

#include "../common/launch.cuh"

namespace plain {

constexpr int kTile = 16;

template <class T>
__global__ void gemm(const T* a, const T* b, T* c, int n) {
  __shared__ T a_tile[kTile][kTile];
  __shared__ T b_tile[kTile][kTile + 1];
  const int first_row = blockIdx.y * kTile;
  const int first_column = blockIdx.x * kTile;
  T sum = 0;
  for (int k = 0; k < n; k += kTile) {
    a_tile[threadIdx.y][threadIdx.x] = a[((first_row + threadIdx.y) * n) + k + threadIdx.x];
    b_tile[threadIdx.y][threadIdx.x] = b[((first_column + threadIdx.y) * n) + k + threadIdx.x];
    __syncthreads();
    for (int i = 0; i < kTile; ++i) sum += a_tile[threadIdx.y][i] * b_tile[threadIdx.x][i];
    __syncthreads();
  }
  c[((first_row + threadIdx.y) * n) + first_column + threadIdx.x] = sum;
}

// Each warp of a block takes one tile.
constexpr int kWarpsEachWay = 4;

template <class Half>
__global__ void gemm_wmma(const Half* a, const Half* b, float* c, int n) {
  namespace wmma = nvcuda::wmma;
  const int row = ((blockIdx.y * kWarpsEachWay) + threadIdx.z) * kTile;
  const int column = ((blockIdx.x * kWarpsEachWay) + threadIdx.y) * kTile;
  wmma::fragment<wmma::matrix_a, kTile, kTile, kTile, Half, wmma::row_major> a_tile;
  wmma::fragment<wmma::matrix_b, kTile, kTile, kTile, Half, wmma::col_major> b_tile;
  wmma::fragment<wmma::accumulator, kTile, kTile, kTile, float> sums;
  wmma::fill_fragment(sums, 0.0F);
  for (int k = 0; k < n; k += kTile) {
    wmma::load_matrix_sync(a_tile, a + (row * n) + k, n);
    wmma::load_matrix_sync(b_tile, b + (column * n) + k, n);
    wmma::mma_sync(sums, a_tile, b_tile, sums);
  }
  wmma::store_matrix_sync(c + (row * n) + column, sums, n, wmma::mem_row_major);
}

template <class In, class Out>
cubench::Operation prepare_gemm(const In* a, const In* b, Out* c, int n) {
  return [=](cudaStream_t stream) {
    if constexpr (std::is_same_v<In, __half>) {
      const int blocks = n / (kWarpsEachWay * kTile);
      gemm_wmma<<<dim3(blocks, blocks), dim3(kWarp, kWarpsEachWay, kWarpsEachWay), 0, stream>>>(a, b, c, n);
    } else {
      gemm<<<dim3(n / kTile, n / kTile), dim3(kTile, kTile), 0, stream>>>(a, b, c, n);
    }
  };
}

}  // namespace plain
