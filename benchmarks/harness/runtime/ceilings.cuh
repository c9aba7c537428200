// Cases that measure the card's ceilings. The driver asks for them by name; they are not listed.
#pragma once

#include "registry.cuh"

namespace cubench::detail {

// Independent chains in each thread, enough to hide the latency of a multiply-add.
constexpr int kChains = 8;
constexpr int kCeilingSteps = 1024;

// One step on a chain's four sums, each of which gains `kGain`. `one` is 1, unknown to the compiler.
struct StepF32 {
  using Sum = float;
  static constexpr int kGain = 1;
  static __device__ void step(float (&sums)[4], int one) {
    for (float& sum : sums) sum = fmaf(sum, static_cast<float>(one), 1.0F);
  }
};

// On the tensor cores from sm_90 on, where they are twice as fast as the FP64 units.
struct StepF64 {
  using Sum = double;
  static constexpr int kGain = 4;
  static __device__ void step(double (&sums)[4], int one) {
    const double x = one;
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%4}, {%4}, {%0,%1,%2,%3};"
        : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
        : "d"(x));
#else
    for (int k = 0; k < kGain; ++k) {
      for (double& sum : sums) sum = fma(sum, x, 1.0);
    }
#endif
  }
};

template <class Step>
__global__ void multiply_add(typename Step::Sum* totals, int one) {
  typename Step::Sum sums[kChains][4];
#pragma unroll
  for (int i = 0; i < 4 * kChains; ++i) sums[i / 4][i % 4] = i;
#pragma unroll 8
  for (int step = 0; step < kCeilingSteps; ++step) {
#pragma unroll
    for (auto& chain : sums) Step::step(chain, one);
  }
  typename Step::Sum total = 0;
#pragma unroll
  for (int i = 0; i < 4 * kChains; ++i) total += sums[i / 4][i % 4] - i;
  totals[(blockIdx.x * blockDim.x) + threadIdx.x] = total;
}

template <class Step>
void arithmetic_ceiling(Case& c) {
  constexpr int kThreads = 256;
  int multiprocessors = 0;
  CUBENCH_CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  const int blocks = 12 * multiprocessors;  // whole waves, whether 2, 3, 4 or 6 blocks fit
  const size_t n = size_t{kThreads} * blocks;
  auto* totals = c.output<typename Step::Sum>(n);
  constexpr double kMultiplyAdds = 4.0 * kChains * kCeilingSteps * Step::kGain;
  c.flops(2 * kMultiplyAdds * static_cast<double>(n));
  c.time([&](cudaStream_t stream) { multiply_add<Step><<<blocks, kThreads, 0, stream>>>(totals, 1); });
  c.expect(c.download(totals, n).back() == kMultiplyAdds, "every step was taken");
}

inline void copy_ceiling(Case& c, Link link) {
  const size_t n = (link == Link::memory ? size_t{512} : size_t{32}) << 17;  // MiB, in 8-byte words
  const auto* from = c.random<std::uint64_t>(n, 0, ~0ULL);
  auto* to = link == Link::memory ? c.scratch<std::uint64_t>(n) : c.pinned<std::uint64_t>(n);
  c.poison_before_check(to, 8 * n);
  c.bytes((link == Link::memory ? 16 : 8) * n, link);
  c.time([&](cudaStream_t stream) {
    CUBENCH_CHECK(cudaMemcpyAsync(to, from, 8 * n, cudaMemcpyDefault, stream));
  });
  c.expect_equal(to, from, n, "the copy equals its source");
}

inline std::optional<Entry> ceiling_entry(const std::string& name) {
  Body body;
  if (name == "(ceiling) memory") body = [](Case& c) { copy_ceiling(c, Link::memory); };
  if (name == "(ceiling) host") body = [](Case& c) { copy_ceiling(c, Link::host); };
  if (name == "(ceiling) f32") body = arithmetic_ceiling<StepF32>;
  if (name == "(ceiling) f64") body = arithmetic_ceiling<StepF64>;
  return body ? std::optional(Entry{name, body, {}, true}) : std::nullopt;
}

}  // namespace cubench::detail
