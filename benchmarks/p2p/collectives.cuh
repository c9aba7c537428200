// NCCL's collectives. The size is BYTESxRANKS, where BYTES is the larger of a rank's two buffers, as in
// nccl-tests. Algorithm bandwidth is BYTES over the time; bus bandwidth scales it to what a link must carry.
#pragma once

#include "../common/nccl.cuh"

// A whole number below 2^24 that any rank can work out for any other. Sums of them are exact.
__device__ inline double contribution(std::uint64_t seed, int rank, size_t i) {
  std::uint64_t bits = (seed + (i * 64) + rank) * 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ (bits >> 32)) * 0xBF58476D1CE4E5B9ULL;
  return static_cast<double>(bits >> 40);
}

struct CollectiveShape {
  Collective collective;
  int ranks;
  size_t share;  // a rank's part of the whole buffer

  [[nodiscard]] size_t whole() const { return share * ranks; }
  [[nodiscard]] size_t inputs() const { return collective == Collective::all_gather ? share : whole(); }
  [[nodiscard]] size_t outputs() const { return collective == Collective::reduce_scatter ? share : whole(); }

  [[nodiscard]] double bus_factor() const {
    const double others = (ranks - 1.0) / ranks;
    if (collective == Collective::all_reduce) return 2 * others;
    return collective == Collective::all_gather || collective == Collective::reduce_scatter ? others : 1;
  }

  [[nodiscard]] __device__ double expected(std::uint64_t seed, int rank, size_t i) const {
    if (collective == Collective::all_gather)
      return contribution(seed, static_cast<int>(i / share), i % share);
    if (collective == Collective::broadcast) return contribution(seed, 0, i);
    if (collective == Collective::send_receive) return contribution(seed, (rank + ranks - 1) % ranks, i);
    const size_t at = collective == Collective::reduce_scatter ? (rank * share) + i : i;
    double sum = 0;
    for (int other = 0; other < ranks; ++other) sum += contribution(seed, other, at);
    return sum;
  }
};

inline void run_collective(cubench::Case& c, Collective collective) {
  const Ranks ranks = Ranks::first(c.size(1));
  const CollectiveShape shape{collective, ranks.count(), c.size(0) / sizeof(double) / ranks.count()};
  if (shape.share == 0) cubench::Case::skip("a collective needs at least 8 bytes for each rank");
  const Nccl nccl(ranks);
  const std::uint64_t seed = c.seed();

  std::vector<CollectiveBuffers> buffers;
  for (int rank = 0; rank < ranks.count(); ++rank) {
    ranks.select(rank);
    auto* in = c.scratch<double>(shape.inputs());
    cubench::reference::for_each(shape.inputs(),
                                 [=] __device__(size_t i) { in[i] = contribution(seed, rank, i); });
    buffers.push_back({in, c.output<double>(shape.outputs())});
  }
  const size_t bytes = shape.whole() * sizeof(double);
  if (ranks.count() == 1) {
    c.bytes(2 * bytes);  // a copy within one GPU
  } else {
    c.bytes(bytes, cubench::Link::peer);
    c.bus_bytes(shape.bus_factor() * bytes);
  }

  c.time([&](cudaStream_t timed) {
    ranks.fork(timed);
    nccl.run(collective, buffers, shape.inputs() < shape.outputs() ? shape.inputs() : shape.outputs());
    ranks.join(timed);
  });
  for (int rank = 0; rank < (collective == Collective::reduce ? 1 : ranks.count()); ++rank) {
    ranks.select(rank);
    const double* out = buffers[rank].out;
    c.expect_each(shape.outputs(), "each rank holds the collective's result",
                  [=] __device__(size_t i) { return out[i] == shape.expected(seed, rank, i); });
  }
}
