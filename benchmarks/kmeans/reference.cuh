// The inputs of the k-means cases, and their check against float64.
//
// Two right programs can label a point differently when two centres are equally near to within rounding, so a
// step is checked in two parts: no centre is nearer than the one chosen, beyond T's rounding; and the new
// centres are the means of the points so labelled.
#pragma once

#include <cmath>
#include <limits>

#include "step.cuh"

namespace cubench::reference {

// A warp takes a point, and its lanes the centres, which are stored one coordinate after another.
template <class T>
__global__ void judge_labels(const T* points, const double* centres, const int* labels, Shape shape,
                             double tolerance, bool* right) {
  const size_t i = global_thread() / kWarp;
  const int lane = threadIdx.x % kWarp;
  if (i >= static_cast<size_t>(shape.n)) return;
  const T* point = points + (i * shape.d);
  const int label = labels[i];
  double least = INFINITY;
  double chosen = INFINITY;
  for (int j = lane; j < shape.k; j += kWarp) {
    double distance = 0;
#pragma unroll 4
    for (int x = 0; x < shape.d; ++x) {
      const double gap = point[x] - centres[(x * shape.k) + j];
      distance += gap * gap;
    }
    least = fmin(least, distance);
    if (j == label) chosen = distance;
  }
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    least = fmin(least, __shfl_xor_sync(kAllLanes, least, distance));
    chosen = fmin(chosen, __shfl_xor_sync(kAllLanes, chosen, distance));
  }
  if (lane == 0) right[i] = chosen - least <= tolerance;
}

}  // namespace cubench::reference

inline Shape shape_of(size_t n, size_t d, size_t k) {
  constexpr size_t kLimit = size_t{1} << 30;
  if (n == 0 || d == 0 || k == 0 || n > kLimit || d > kLimit || k > kLimit ||
      (k + 128) * (d + 128) > kLimit) {
    cubench::Case::skip("n, d and k must be at least 1, with n and k x d below 2^30");
  }
  return {static_cast<int>(n), static_cast<int>(d), static_cast<int>(k)};
}

template <class T>
const T* make_points(cubench::Case& c, Shape shape) {
  return c.random<T>(shape.point_values(), -1, 1);
}

// From k = 3 on, the last centre is a copy of the first, so that every run has ties and an empty cluster.
inline bool has_twin(Shape shape) {
  return shape.k >= 3;
}

template <class T>
std::vector<T> make_centres(cubench::Case& c, Shape shape) {
  std::vector<T> centres = c.download(c.random<T>(shape.centre_values(), -1, 1), shape.centre_values());
  for (int x = 0; has_twin(shape) && x < shape.d; ++x) centres[((shape.k - 1) * shape.d) + x] = centres[x];
  return centres;
}

// Checks the labels of one shard, and adds its totals to `totals`. `twin_loses` says that the centres are
// those of make_centres, and that equal centres get equal scores.
template <class T>
void check_labels(cubench::Case& c, Shape shape, const T* points, const T* centres, const int* labels,
                  bool twin_loses, std::vector<double>& totals) {
  constexpr int kThreads = 256;
  // A score sums d terms of size up to 1 or 2, and its rounding errors add up as a random walk of partial
  // sums. cuBLAS's f32 and the tuned kernels use under half of this; plain TF32 needs 6 to 200 times it.
  const double tolerance = std::numeric_limits<T>::epsilon() * shape.d * (4 + std::sqrt(shape.d));
  auto* transposed = c.scratch<double>(shape.centre_values());
  cubench::reference::for_each(shape.centre_values(), [=] __device__(size_t i) {
    transposed[(i % shape.d * shape.k) + (i / shape.d)] = centres[i];
  });
  bool* right = c.scratch<bool>(shape.n);
  cubench::reference::judge_labels<<<blocks_for(shape.n, kThreads / kWarp), kThreads>>>(
      points, transposed, labels, shape, tolerance, right);
  const int loser = twin_loses && has_twin(shape) ? shape.k - 1 : -1;
  c.expect_each(shape.n, "each label is the nearest centre's, and the lowest in a tie",
                [=] __device__(size_t i) { return right[i] && labels[i] != loser; });

  double* sums = c.upload(totals);
  cubench::reference::for_each(shape.point_values(), [=] __device__(size_t i) {
    const int label = labels[i / shape.d];
    const size_t x = i % shape.d;
    atomicAdd(&sums[(label * shape.d) + x], static_cast<double>(points[i]));
    if (x == 0) atomicAdd(&sums[shape.centre_values() + label], 1.0);
  });
  totals = c.download(sums, totals.size());
}

// `want` are the totals that check_labels gathered over all shards.
template <class T>
void check_centres(cubench::Case& c, Shape shape, const T* centres, const T* moved, const double* totals,
                   const std::vector<double>& want) {
  const std::vector<T> before = c.download(centres, shape.centre_values());
  const std::vector<T> after = c.download(moved, shape.centre_values());
  const std::vector<double> counts = c.download(totals + shape.centre_values(), shape.k);
  bool counted = true;
  bool averaged = true;
  for (int j = 0; j < shape.k; ++j) {
    const double count = want[shape.centre_values() + j];
    counted = counted && counts[j] == count;
    // A few roundings in T, and those of a long sum in float64. Coordinates are below 1.
    const double tolerance = (32 * double{std::numeric_limits<T>::epsilon()}) +
                             (4 * std::sqrt(count) * std::numeric_limits<double>::epsilon());
    for (int i = j * shape.d; i < (j + 1) * shape.d; ++i) {
      averaged = averaged &&
                 (count == 0 ? after[i] == before[i] : std::fabs(after[i] - (want[i] / count)) <= tolerance);
    }
  }
  c.expect(counted, "each count is the number of points with that label");
  c.expect(averaged, "each centre moves to the mean of its points, or stays if it has none");
}
