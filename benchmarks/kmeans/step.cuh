// One Lloyd step, in two halves. An implementation supplies the first: label each point with its nearest
// centre (the lowest index in a tie) and total the points of each label. The second divides sums by counts.
// Shards of the points meet between the two, by adding their totals.
#pragma once

#include "../common/launch.cuh"

// n points and k centres of d coordinates, each stored as one row.
struct Shape {
  int n;
  int d;
  int k;

  [[nodiscard]] __host__ __device__ size_t point_values() const { return static_cast<size_t>(n) * d; }
  [[nodiscard]] __host__ __device__ int centre_values() const { return k * d; }
  // Totals are doubles: k x d sums, then k counts.
  [[nodiscard]] __host__ __device__ int total_values() const { return (k * d) + k; }
};

template <class T>
using Accumulate = std::function<void(const T* centres, int* labels, double* totals, cudaStream_t)>;

// Allocates what an implementation needs on the current device.
template <class T>
using PrepareAccumulate = Accumulate<T> (*)(cubench::Case&, const T* points, Shape);

template <class T>
struct Implementation {
  const char* name;
  PrepareAccumulate<T> prepare;
  bool exact_ties;  // whether equal centres are sure to get equal scores
};

// An empty cluster keeps its centre.
template <class T>
__global__ void move_centres(const double* totals, const T* centres, T* moved, Shape shape) {
  const int i = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (i >= shape.centre_values()) return;
  const double count = totals[shape.centre_values() + (i / shape.d)];
  moved[i] = count > 0 ? static_cast<T>(totals[i] / count) : centres[i];
}

template <class T>
void launch_move_centres(const double* totals, const T* centres, T* moved, Shape shape, cudaStream_t stream) {
  constexpr int kThreads = 256;
  move_centres<<<blocks_for(shape.centre_values(), kThreads), kThreads, 0, stream>>>(totals, centres, moved,
                                                                                     shape);
}
