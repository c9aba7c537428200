// Workloads from 9 to 400 microseconds on an H100, each with another bottleneck: streaming (copy: 32 bytes an
// element), random reads (gather: a 32-byte sector an element), arithmetic from shared memory (assign: 3 x 32
// operations for each point and centre) and the latency of dependent instructions (chain, tiny).
#include <cubench/harness.cuh>

#include "work_scale.cuh"

constexpr int kThreads = 256;
constexpr int kDimensions = 32;

static unsigned blocks_for(size_t n, int threads) {
  return static_cast<unsigned>((n + threads - 1) / threads);
}

__global__ void copy4(const float4* from, float4* to, size_t n) {
  const size_t i = (blockIdx.x * size_t{blockDim.x}) + threadIdx.x;
  if (i < n) to[i] = from[i];
}

__global__ void gather(const unsigned* table, unsigned* out, unsigned n, unsigned mask) {
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (i < n) out[i] = table[table[i] & mask];
}

// Points are stored one dimension after another. No loop has a pragma: unrolling is left to the compiler.
__global__ void assign(const float* points, const float* centres, int* labels, int n, int k) {
  extern __shared__ float shared_centres[];
  for (int j = threadIdx.x; j < k * kDimensions; j += blockDim.x) shared_centres[j] = centres[j];
  __syncthreads();
  const int i = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (i >= n) return;
  float point[kDimensions];
  for (int d = 0; d < kDimensions; ++d) point[d] = points[(static_cast<size_t>(d) * n) + i];
  float best = 1e30F;
  int nearest = 0;
  for (int j = 0; j < k; ++j) {
    float distance = 0;
    for (int d = 0; d < kDimensions; ++d) {
      const float gap = point[d] - shared_centres[(j * kDimensions) + d];
      distance += gap * gap;
    }
    if (distance < best) {
      best = distance;
      nearest = j;
    }
  }
  labels[i] = nearest;
}

constexpr float kChainFactor = 0.999F;
constexpr float kChainTerm = 0.5F;

__global__ void chain(float* out, int steps) {
  float value = threadIdx.x * 1e-3F;
  for (int i = 0; i < steps; ++i) value = (value * kChainFactor) + kChainTerm;
  out[(blockIdx.x * blockDim.x) + threadIdx.x] = value;
}

void run_copy(cubench::Case& c) {
  const size_t n = scaled(c.size());
  const float* from = c.random<float>(4 * n, 0, 1);
  auto* to = c.output<float>(4 * n);
  c.bytes(2 * sizeof(float4) * n);
  c.time([&](cudaStream_t stream) {
    copy4<<<blocks_for(n, kThreads), kThreads, 0, stream>>>(reinterpret_cast<const float4*>(from),
                                                            reinterpret_cast<float4*>(to), n);
  });
  c.expect_equal(to, from, 4 * n, "the copy equals its source");
}

void run_gather(cubench::Case& c) {
  constexpr unsigned kTableSize = 1U << 26;
  const auto n = static_cast<unsigned>(scaled(c.size()));
  if (n > kTableSize) cubench::Case::skip("the table has only 2^26 entries");
  const unsigned* table = c.random<unsigned>(kTableSize, 0, ~0U);
  auto* out = c.output<unsigned>(n);
  c.bytes(3 * sizeof(unsigned) * n);
  c.time([&](cudaStream_t stream) {
    gather<<<blocks_for(n, kThreads), kThreads, 0, stream>>>(table, out, n, kTableSize - 1);
  });
  c.expect_each(n, "each output is the entry that its input names",
                [=] __device__(size_t i) { return out[i] == table[table[i] % kTableSize]; });
}

void run_assign(cubench::Case& c) {
  constexpr int kAssignThreads = 128;
  const int n = static_cast<int>(scaled(c.size(0)));
  const int k = static_cast<int>(c.size(1));
  const float* points = c.random<float>(static_cast<size_t>(n) * kDimensions, 0, 1);
  const float* centres = c.random<float>(static_cast<size_t>(k) * kDimensions, 0, 1);
  int* labels = c.output<int>(n);
  c.flops(3.0 * n * k * kDimensions);
  c.time([&](cudaStream_t stream) {
    assign<<<blocks_for(n, kAssignThreads), kAssignThreads, sizeof(float) * k * kDimensions, stream>>>(
        points, centres, labels, n, k);
  });
  c.expect_each(n, "no centre is nearer than the one chosen", [=] __device__(size_t i) {
    if (labels[i] < 0 || labels[i] >= k) return false;
    double point[kDimensions];
#pragma unroll
    for (int d = 0; d < kDimensions; ++d) point[d] = points[(static_cast<size_t>(d) * n) + i];
    double least = INFINITY;
    double chosen = 0;
    for (int j = 0; j < k; ++j) {
      double distance = 0;
#pragma unroll
      for (int d = 0; d < kDimensions; ++d) {
        const double gap = point[d] - centres[(j * kDimensions) + d];
        distance += gap * gap;
      }
      least = fmin(least, distance);
      if (j == labels[i]) chosen = distance;
    }
    return chosen <= least * (1 + 1e-5);  // what rounding in 32 float terms can hide
  });
}

void run_chain(cubench::Case& c) {
  constexpr int kBlocks = 132;  // one for each multiprocessor of an H100
  const int steps = static_cast<int>(scaled(c.size()));
  auto* out = c.output<float>(kBlocks * kThreads);
  c.flops(2.0 * steps * kBlocks * kThreads);
  c.time([&](cudaStream_t stream) { chain<<<kBlocks, kThreads, 0, stream>>>(out, steps); });
  c.expect_each(
      kBlocks * kThreads, "each value follows the recurrence's closed form", [=] __device__(size_t i) {
        const double limit = kChainTerm / (1 - double{kChainFactor});
        const double want = limit + (((i % kThreads * 1e-3) - limit) * pow(double{kChainFactor}, steps));
        return fabs(out[i] - want) <= 2e-4 * want;  // each step's rounding lingers for about 1000 steps
      });
}

CUBENCH_CASES() {
  cubench::add("copy/plain/f32x4", run_copy, {"16777216"});
  cubench::add("gather/plain/u32", run_gather, {"8388608"});
  cubench::add("assign/plain/f32", run_assign, {"2097152x64"});
  cubench::add("chain/plain/f32", run_chain, {"25600"});
  cubench::add("tiny/plain/f32", run_chain, {"3200"});
}
