// A Lloyd step with the distances on the tensor cores, fused with the argmin and the totals, so that no score
// reaches memory. Bound: 2 n d k operations, or one read of the points. This file picks the kernel.
#pragma once

#include <algorithm>

#include "narrow.cuh"
#include "wide.cuh"

namespace tuned {

// The launches that pack the centres and assign the points, and what they need of the buffers.
template <class T>
struct Plan {
  int tiles;
  int steps;
  unsigned blocks;
  std::function<void(const T* centres, PackedCentres<T>, int* labels, PartialTotals<T>, cudaStream_t)> launch;
};

template <class T>
Plan<T> plan_narrow(const T* points, Shape shape) {
  const int point_bytes = shape.d * sizeof(T);
  const int steps = ceil_div(shape.d, mma::kK);
  const NarrowLayout layout{(steps * mma::kK) + mma::kRowPadding, point_bytes % kVectorBytes == 0,
                            RowSplitter(shape.d), RowSplitter(ceil_div(point_bytes, kVectorBytes)),
                            shape.k <= kPrivateCentres ? shape.k : 0};
  const int room = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  const int warps = std::clamp(room / layout.warp_bytes<T>(), 1, kNarrowWarps);
  const size_t bytes = warps * layout.warp_bytes<T>();
  allow_shared_memory(assign_narrow<T>, bytes);
  int per_sm = 0;
  CUBENCH_CHECK(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, assign_narrow<T>, warps * kWarp, bytes));
  const unsigned resident = per_sm * device_attribute(cudaDevAttrMultiProcessorCount);
  const unsigned blocks = std::min(resident, blocks_for(shape.n, kWarp));
  return {ceil_div(shape.k, mma::kN), steps, blocks,
          [=](const T* centres, PackedCentres<T> packed, int* labels, PartialTotals<T> partial,
              cudaStream_t stream) {
            pack_centres<NarrowFormat<T>><<<packed.tiles, kWarp, 0, stream>>>(centres, packed, shape);
            assign_narrow<<<blocks, warps * kWarp, bytes, stream>>>(points, packed, labels, partial, shape,
                                                                    layout);
          }};
}

template <class T>
Plan<T> plan_wide(const T* points, Shape shape) {
  using W = Wide<T>;
  const int stages = StageRing::stages_for(sizeof(typename W::Stage));
  const size_t bytes = stages * sizeof(typename W::Stage);
  allow_shared_memory(assign_wide<T>, bytes);
  const unsigned blocks = blocks_for(shape.n, W::kPoints);
  return {round_up(ceil_div(shape.k, mma::kN), W::kTiles), ceil_div(shape.d, W::kDepth) * W::kSteps, blocks,
          [=](const T* centres, PackedCentres<T> packed, int* labels, PartialTotals<T> partial,
              cudaStream_t stream) {
            pack_centres<typename W::Format><<<packed.tiles, kWarp, 0, stream>>>(centres, packed, shape);
            assign_wide<<<blocks, W::kThreads, bytes, stream>>>(points, packed, labels, partial, shape,
                                                                stages);
          }};
}

template <class T>
T* zeros(cubench::Case& c, size_t n) {
  T* data = c.scratch<T>(n);
  CUBENCH_CHECK(cudaMemset(data, 0, n * sizeof(T)));
  return data;
}

template <class T>
Accumulate<T> prepare(cubench::Case& c, const T* points, Shape shape) {
  const Plan<T> plan = shape.d <= kNarrowCoordinates ? plan_narrow(points, shape) : plan_wide(points, shape);
  const PackedCentres<T> packed{c.scratch<uint4>(static_cast<size_t>(plan.tiles) * plan.steps * kWarp),
                                c.scratch<T>(plan.tiles * mma::kN), plan.tiles, plan.steps};

  // The copies of the totals have to stay in L2 while the points stream through it.
  constexpr size_t kCopiesBytes = size_t{4} << 20;
  constexpr unsigned kMostCopies = 512;
  const size_t copies = std::clamp<size_t>(kCopiesBytes / (shape.centre_values() * sizeof(T)), 1,
                                           std::min(plan.blocks, kMostCopies));
  const PartialTotals<T> partial{zeros<T>(c, copies * shape.centre_values()),
                                 zeros<unsigned>(c, copies * shape.k), static_cast<int>(copies)};
  constexpr size_t kCopiesPerWarp = 4;  // loads that a lane of gather_totals has in flight
  const dim3 gatherers(kWarp, std::min<size_t>(ceil_div(copies, kCopiesPerWarp), kGatherWarps));
  return [=](const T* centres, int* labels, double* totals, cudaStream_t stream) {
    plan.launch(centres, packed, labels, partial, stream);
    gather_totals<<<blocks_for(shape.total_values(), kWarp), gatherers, 0, stream>>>(partial, totals, shape);
  };
}

}  // namespace tuned
