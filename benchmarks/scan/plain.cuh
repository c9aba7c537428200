// Prefix sums as textbooks give them.
//
// plain: each block scans its elements with warp shuffles and writes its total; the totals are scanned the
// same way; a second kernel adds them back. It moves every output three times, where once is the bound.
//
// hillis_steele: log2(n) passes over the whole array, each adding the element 2^pass places before.
#pragma once

#include <utility>

#include "problems.cuh"

namespace plain {

constexpr int kThreads = 256;

template <class T>
__global__ void scan_blocks(const T* in, T* out, T* block_totals, size_t n, bool exclusive) {
  __shared__ T warp_totals[kThreads / kWarp];
  const size_t i = global_thread();
  const int lane = threadIdx.x % kWarp;
  const int warp = threadIdx.x / kWarp;
  const T value = i < n ? in[i] : 0;
  T sum = value;
  for (int distance = 1; distance < kWarp; distance *= 2) {
    const T before = __shfl_up_sync(kAllLanes, sum, distance);
    if (lane >= distance) sum += before;
  }
  if (lane == kWarp - 1) warp_totals[warp] = sum;
  __syncthreads();
  for (int w = 0; w < warp; ++w) sum += warp_totals[w];
  if (i < n) out[i] = exclusive ? sum - value : sum;
  if (threadIdx.x == kThreads - 1) block_totals[blockIdx.x] = sum;
}

template <class T>
__global__ void add_block_offsets(T* out, const T* block_offsets, size_t n) {
  const size_t i = global_thread();
  if (i < n) out[i] += block_offsets[blockIdx.x];
}

// Writes 0, then the length of each list.
template <class T>
__global__ void list_lengths(OffsetsProblem<T> p, std::int64_t* lengths) {
  const size_t i = global_thread();
  if (i == 0) lengths[0] = 0;
  if (i >= p.n) return;
  if (p.stops[i] < p.starts[i]) atomicMin(p.first_bad, static_cast<unsigned long long>(i));
  lengths[i + 1] = std::int64_t{p.stops[i]} - p.starts[i];
}

template <class T>
__global__ void hillis_steele_pass(const T* in, T* out, size_t n, size_t distance) {
  const size_t i = global_thread();
  if (i < n) out[i] = i >= distance ? in[i] + in[i - distance] : in[i];
}

// Room for the block totals of every level.
inline size_t totals_needed(size_t n) {
  const size_t blocks = blocks_for(n, kThreads);
  return blocks == 1 ? 1 : blocks + totals_needed(blocks);
}

template <class T>
void scan(const T* in, T* out, T* totals, size_t n, bool exclusive, cudaStream_t stream) {
  const unsigned blocks = blocks_for(n, kThreads);
  scan_blocks<<<blocks, kThreads, 0, stream>>>(in, out, totals, n, exclusive);
  if (blocks == 1) return;
  scan(totals, totals, totals + blocks, blocks, true, stream);
  add_block_offsets<<<blocks, kThreads, 0, stream>>>(out, totals, n);
}

template <class T>
cubench::Operation prepare_sum(cubench::Case& c, const SumProblem<T>& p) {
  T* totals = c.scratch<T>(totals_needed(p.n));
  return [=](cudaStream_t stream) { scan(p.in, p.out, totals, p.n, p.exclusive, stream); };
}

template <class T>
cubench::Operation prepare_offsets(cubench::Case& c, const OffsetsProblem<T>& p) {
  auto* totals = c.scratch<std::int64_t>(totals_needed(p.n + 1));
  return [=](cudaStream_t stream) {
    clear_first_bad(p, stream);
    list_lengths<<<blocks_for(p.n, kThreads), kThreads, 0, stream>>>(p, p.offsets);
    scan(p.offsets, p.offsets, totals, p.n + 1, false, stream);
  };
}

template <class T>
cubench::Operation prepare_hillis_steele(cubench::Case& c, const OffsetsProblem<T>& p) {
  const size_t count = p.n + 1;
  auto* spare = c.scratch<std::int64_t>(count);
  int passes = 0;
  while ((size_t{1} << passes) < count) ++passes;
  return [=](cudaStream_t stream) {
    std::int64_t* from = p.offsets;
    std::int64_t* to = spare;
    if (passes % 2 == 1) std::swap(from, to);  // so that the last pass writes the offsets
    clear_first_bad(p, stream);
    list_lengths<<<blocks_for(p.n, kThreads), kThreads, 0, stream>>>(p, from);
    for (int pass = 0; pass < passes; ++pass) {
      hillis_steele_pass<<<blocks_for(count, kThreads), kThreads, 0, stream>>>(from, to, count,
                                                                               size_t{1} << pass);
      std::swap(from, to);
    }
  };
}

}  // namespace plain
