// A Lloyd step as frameworks do it: cuBLAS multiplies points by centres, a second kernel takes each row's
// least |c|^2 - 2 x.c, and a third adds the points up with atomics. Bound: 2 n d k operations; the n x k
// products also go through memory.
#pragma once

#include "../common/cublas.cuh"
#include "step.cuh"

namespace library {

constexpr int kThreads = 256;
// Lanes that share a row of products: 32 or 64 bytes a load, and few idle ones when k is small.
constexpr int kRowLanes = 8;

template <class T>
__global__ void squared_norms(const T* centres, T* norms, Shape shape) {
  const int j = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (j >= shape.k) return;
  T norm = 0;
  for (int x = 0; x < shape.d; ++x) norm += centres[(j * shape.d) + x] * centres[(j * shape.d) + x];
  norms[j] = norm;
}

template <class T>
__global__ void least_of_rows(const T* products, const T* norms, int* labels, size_t rows, int k) {
  const size_t row = global_thread() / kRowLanes;
  T least = INFINITY;
  int label = 0;
  for (int j = threadIdx.x % kRowLanes; row < rows && j < k; j += kRowLanes) {
    const T score = norms[j] + products[(row * k) + j];
    if (score < least) {
      least = score;
      label = j;
    }
  }
  for (int distance = kRowLanes / 2; distance > 0; distance /= 2) {
    const T other = __shfl_xor_sync(kAllLanes, least, distance);
    const int other_label = __shfl_xor_sync(kAllLanes, label, distance);
    if (other < least || (other == least && other_label < label)) {
      least = other;
      label = other_label;
    }
  }
  if (row < rows && threadIdx.x % kRowLanes == 0) labels[row] = label;
}

template <class T>
__global__ void add_points(const T* points, const int* labels, double* totals, Shape shape) {
  const size_t i = global_thread();
  if (i >= shape.point_values()) return;
  const int label = labels[i / shape.d];
  const size_t x = i % shape.d;
  atomicAdd(&totals[(label * shape.d) + x], static_cast<double>(points[i]));
  if (x == 0) atomicAdd(&totals[shape.centre_values() + label], 1.0);
}

template <class T>
Accumulate<T> prepare(cubench::Case& c, const T* points, Shape shape) {
  constexpr size_t kMostProducts = size_t{1} << 28;  // points go through in batches of 1 or 2 GiB of products
  const size_t n = shape.n;
  const size_t batch = std::min(n, ceil_div(kMostProducts, shape.k));
  const Cublas cublas;
  T* products = c.scratch<T>(batch * shape.k);
  T* norms = c.scratch<T>(shape.k);
  return [=](const T* centres, int* labels, double* totals, cudaStream_t stream) {
    CUBENCH_CHECK(cudaMemsetAsync(totals, 0, shape.total_values() * sizeof(double), stream));
    squared_norms<<<blocks_for(shape.k, kThreads), kThreads, 0, stream>>>(centres, norms, shape);
    for (size_t first = 0; first < n; first += batch) {
      const size_t rows = std::min(batch, n - first);
      cublas.multiply(points + (first * shape.d), centres, products, static_cast<int>(rows), shape.k, shape.d,
                      T{-2}, stream);
      least_of_rows<<<blocks_for(rows, kThreads / kRowLanes), kThreads, 0, stream>>>(
          products, norms, labels + first, rows, shape.k);
    }
    add_points<<<blocks_for(shape.point_values(), kThreads), kThreads, 0, stream>>>(points, labels, totals,
                                                                                    shape);
  };
}

}  // namespace library
