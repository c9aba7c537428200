// Idioms about where values live: in registers, in local memory or in the parameters. Watch the stack, the
// spills and the width of the loads. Each is bound by reading its inputs and writing its outputs once.
#include "idiom.cuh"

// struct_argument: a helper takes a large parameter by value and indexes it at run time.

struct Grading {
  static constexpr int kBands = 8;
  static constexpr int kTaps = 16;
  float gain[kBands][kTaps];
  float shift[kBands];
};

// NOLINTNEXTLINE(performance-unnecessary-value-param): the copy is the idiom
static __device__ float graded_by_value(Grading grading, int band, int tap, float x) {
  return (x * grading.gain[band][tap]) + grading.shift[band];
}

static __device__ float graded_by_reference(const Grading& grading, int band, int tap, float x) {
  return (x * grading.gain[band][tap]) + grading.shift[band];
}

__global__ void grade_value(Grading grading, const float* in, float* out, int n) {
  const int i = thread_index();
  if (i < n)
    out[i] = graded_by_value(grading, blockIdx.x % Grading::kBands, blockIdx.x / 8 % Grading::kTaps, in[i]);
}

__global__ void grade_reference(Grading grading, const float* in, float* out, int n) {
  const int i = thread_index();
  if (i < n)
    out[i] =
        graded_by_reference(grading, blockIdx.x % Grading::kBands, blockIdx.x / 8 % Grading::kTaps, in[i]);
}

void run_grade(cubench::Case& c, decltype(grade_value)* kernel) {
  const int n = int_size(c);
  const auto* on_device =
      reinterpret_cast<const Grading*>(c.random<float>(sizeof(Grading) / sizeof(float), 0, 1));
  const float* in = c.random<float>(n, 0, 1);
  auto* out = c.output<float>(n);
  c.bytes(2 * sizeof(float) * n);
  time_kernel(c, kernel, n, c.download(on_device, 1)[0], in, out, n);
  c.expect_each(n, "each value is graded by its block's band and tap", [=] __device__(size_t i) {
    const size_t band = i / kThreads % Grading::kBands;
    const double gain = on_device->gain[band][i / kThreads / 8 % Grading::kTaps];
    return fabs(out[i] - ((in[i] * gain) + on_device->shift[band])) <= 3e-7;
  });
}

// accumulators: a thread's sums stay in registers only if the loop that publishes them is unrolled.

constexpr int kMoments = 8;

static __device__ __forceinline__ void publish(long long sum, unsigned long long* total) {
#pragma unroll
  for (int distance = kWarp / 2; distance > 0; distance /= 2)
    sum += __shfl_down_sync(kAllLanes, sum, distance);
  if (threadIdx.x % kWarp == 0) atomicAdd(total, static_cast<unsigned long long>(sum));
}

template <bool kUnroll>
__global__ void moments(const int* in, unsigned long long* totals, int n) {
  long long sums[kMoments] = {};
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) {
    const long long value = in[i];
#pragma unroll
    for (int m = 0; m < kMoments; ++m) sums[m] += (value >> m) * value;
  }
  if constexpr (kUnroll) {
#pragma unroll
    for (int m = 0; m < kMoments; ++m) publish(sums[m], totals + m);
  } else {
    for (int m = 0; m < kMoments; ++m) publish(sums[m], totals + m);
  }
}

void run_moments(cubench::Case& c, decltype(moments<false>)* kernel) {
  constexpr int kPerThread = 64;
  const int n = int_size(c);
  const int* in = c.random<int>(n, -50'000, 50'000);
  auto* totals = c.scratch<unsigned long long>(kMoments);
  c.before_each([&](cudaStream_t stream) {
    CUBENCH_CHECK(cudaMemsetAsync(totals, 0, kMoments * sizeof *totals, stream));
  });
  c.bytes(sizeof(int) * n);
  time_kernel(c, kernel, n / kPerThread, in, totals, n);
  std::vector<unsigned long long> want(kMoments);
  for (const long long value : c.download(in, n)) {
    for (int m = 0; m < kMoments; ++m) want[m] += (value >> m) * value;
  }
  c.expect(c.download(totals, kMoments) == want, "each moment equals the CPU's");
}

// packed_load: an aligned struct is read through a reference, member by member, or as one vector.

using Samples = Pack<short, 8>;

static __device__ __forceinline__ Samples biased(const Samples& from, short by) {
  Samples to;
#pragma unroll
  for (int s = 0; s < 8; ++s) to.at[s] = static_cast<short>(from.at[s] + by);
  return to;
}

__global__ void bias_in_place(const Samples* in, Samples* out, short by, int n) {
  const int i = thread_index();
  if (i < n) out[i] = biased(in[i], by);
}

__global__ void bias_loaded(const Samples* in, Samples* out, short by, int n) {
  const int i = thread_index();
  if (i < n) store_pack(out + i, biased(load_pack<Samples>(in + i), by));
}

void run_bias(cubench::Case& c, decltype(bias_in_place)* kernel) {
  constexpr short kBias = 77;
  const int n = int_size(c);
  const size_t samples = size_t{8} * n;
  const short* in = c.random<short>(samples, 0, 30'000);
  auto* out = c.output<short>(samples);
  c.bytes(2 * sizeof(Samples) * n);
  time_kernel(c, kernel, n, reinterpret_cast<const Samples*>(in), reinterpret_cast<Samples*>(out), kBias, n);
  c.expect_each(samples, "each sample is biased",
                [=] __device__(size_t i) { return out[i] == in[i] + kBias; });
}

// spill: a thread mixes 72 live values. Launch bounds that ask for four blocks leave it 64 registers.

constexpr int kLive = 72;
constexpr int kMixRounds = 8;

template <int kBlocksPerSm>
__global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    mix(const unsigned* in, unsigned* out, int n, int rounds) {
  const int i = thread_index();
  if (i >= n) return;
  unsigned live[kLive];
#pragma unroll
  for (int v = 0; v < kLive; ++v) live[v] = in[(static_cast<size_t>(v) * n) + i];
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int v = 0; v < kLive; ++v) live[v] = (live[v] * 5) + (live[(v + 29) % kLive] >> 3);
  }
  unsigned digest = 0;
#pragma unroll
  for (const unsigned value : live) digest = (digest * 31) + value;
  out[i] = digest;
}

void run_mix(cubench::Case& c, decltype(mix<2>)* kernel) {
  const int n = int_size(c);
  const unsigned* in = c.random<unsigned>(size_t{kLive} * n, 0, ~0U);
  auto* out = c.output<unsigned>(n);
  c.bytes((kLive + 1) * sizeof(unsigned) * n);
  time_kernel(c, kernel, n, in, out, n, kMixRounds);
  c.expect_each(n, "each digest equals that of a rolled loop", [=] __device__(size_t i) {
    unsigned live[kLive];
    for (int v = 0; v < kLive; ++v) live[v] = in[(static_cast<size_t>(v) * n) + i];
#pragma unroll 1
    for (int step = 0; step < kMixRounds * kLive; ++step) {
      live[step % kLive] = (live[step % kLive] * 5) + (live[(step + 29) % kLive] >> 3);
    }
    unsigned digest = 0;
    for (const unsigned value : live) digest = (digest * 31) + value;
    return out[i] == digest;
  });
}

// aliasing: a sum kept in the output must be stored at every step, unless the pointers are known to differ.

constexpr int kWindow = 16;

__global__ void window_may_alias(const int* in, int* out, int n) {
  const int i = thread_index();
  if (i >= n) return;
  out[i] = 0;
  for (int w = 0; w < kWindow; ++w) out[i] += in[i + w];
}

__global__ void window_restricted(const int* __restrict__ in, int* __restrict__ out, int n) {
  const int i = thread_index();
  if (i >= n) return;
  out[i] = 0;
  for (int w = 0; w < kWindow; ++w) out[i] += in[i + w];
}

void run_window(cubench::Case& c, decltype(window_may_alias)* kernel) {
  const int n = int_size(c);
  const int* in = c.random<int>(n + kWindow - 1, 0, 1'000'000);
  int* out = c.output<int>(n);
  c.bytes(2 * sizeof(int) * n);
  time_kernel(c, kernel, n, in, out, n);
  c.expect_each(n, "each output is the sum of its window", [=] __device__(size_t i) {
    int sum = 0;
    for (int w = 0; w < kWindow; ++w) sum += in[i + w];
    return out[i] == sum;
  });
}

CUBENCH_CASES() {
  add_idiom("struct_argument", "f32", "16777216", run_grade, grade_value, grade_reference);
  add_idiom("accumulators", "i32", "4194304", run_moments, moments<false>, moments<true>);
  add_idiom("packed_load", "i16x8", "8388608", run_bias, bias_in_place, bias_loaded);
  add_idiom("spill", "u32", "1048576", run_mix, mix<4>, mix<2>);
  add_idiom("aliasing", "i32", "16777216", run_window, window_may_alias, window_restricted);
}
