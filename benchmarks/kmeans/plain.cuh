// A Lloyd step as it is first written: a thread for each point, which tries every centre and then adds the
// point to the totals with atomics. It does 3 n d k operations where 2 n d k is the bound.
#pragma once

#include "step.cuh"

namespace plain {

constexpr int kThreads = 256;

template <class T>
__global__ void assign_and_add(const T* points, const T* centres, int* labels, double* totals, Shape shape) {
  const size_t i = global_thread();
  if (i >= static_cast<size_t>(shape.n)) return;
  const T* point = points + (i * shape.d);
  T least = INFINITY;
  int label = 0;
  for (int j = 0; j < shape.k; ++j) {
    T distance = 0;
    for (int x = 0; x < shape.d; ++x) {
      const T gap = point[x] - centres[(j * shape.d) + x];
      distance += gap * gap;
    }
    if (distance < least) {
      least = distance;
      label = j;
    }
  }
  labels[i] = label;
  for (int x = 0; x < shape.d; ++x) atomicAdd(&totals[(label * shape.d) + x], static_cast<double>(point[x]));
  atomicAdd(&totals[shape.centre_values() + label], 1.0);
}

template <class T>
Accumulate<T> prepare(cubench::Case& /*c*/, const T* points, Shape shape) {
  return [=](const T* centres, int* labels, double* totals, cudaStream_t stream) {
    CUBENCH_CHECK(cudaMemsetAsync(totals, 0, shape.total_values() * sizeof(double), stream));
    assign_and_add<<<blocks_for(shape.n, kThreads), kThreads, 0, stream>>>(points, centres, labels, totals,
                                                                           shape);
  };
}

}  // namespace plain
