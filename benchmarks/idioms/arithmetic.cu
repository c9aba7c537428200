// Idioms about which instructions an expression becomes. Each kernel repeats its expression until arithmetic,
// not memory, is the bound. The checks allow fast math's errors, so that its effect on time can be measured.
#include "idiom.cuh"

constexpr int kTerms = 32;

// square_root: whether sqrtf is IEEE or approximate is the compiler's default; __fsqrt_rn is always IEEE.

template <bool kRounded>
__global__ void sum_roots(const float* in, float* out, int n) {
  const int i = thread_index();
  if (i >= n) return;
  float sum = 0;
  for (int term = 0; term < kTerms; ++term) sum += kRounded ? __fsqrt_rn(in[i] + term) : sqrtf(in[i] + term);
  out[i] = sum;
}

void run_roots(cubench::Case& c, decltype(sum_roots<false>)* kernel) {
  const int n = int_size(c);
  const float* in = c.random<float>(n, 1, 2);
  auto* out = c.output<float>(n);
  time_kernel(c, kernel, n, in, out, n);
  c.expect_each(n, "each sum of roots agrees with float64", [=] __device__(size_t i) {
    double want = 0;
    for (int term = 0; term < kTerms; ++term) want += sqrt(double{in[i]} + term);
    return fabs(out[i] - want) <= 2e-6 * want;
  });
}

// transcendental: the maths library's functions, against the intrinsics that name the hardware's own.

template <bool kIntrinsic>
__global__ void sum_waves(const float* in, float* out, int n) {
  const int i = thread_index();
  if (i >= n) return;
  float sum = 0;
  for (int term = 0; term < kTerms; ++term) {
    const float x = in[i] + (term * (1.0F / kTerms));
    if constexpr (kIntrinsic) {
      sum += (__expf(-x) * __sinf(x)) + __logf(x) + __powf(x, 0.75F);
    } else {
      sum += (expf(-x) * sinf(x)) + logf(x) + powf(x, 0.75F);
    }
  }
  out[i] = sum;
}

void run_waves(cubench::Case& c, decltype(sum_waves<false>)* kernel) {
  const int n = int_size(c);
  const float* in = c.random<float>(n, 1, 2);
  auto* out = c.output<float>(n);
  time_kernel(c, kernel, n, in, out, n);
  c.expect_each(n, "each sum agrees with float64", [=] __device__(size_t i) {
    double want = 0;
    for (int term = 0; term < kTerms; ++term) {
      const double x = in[i] + (static_cast<double>(term) / kTerms);
      want += (exp(-x) * sin(x)) + log(x) + pow(x, 0.75);
    }
    return fabs(out[i] - want) <= 4e-6 * want;
  });
}

// index_division: a flat index becomes coordinates by 64-bit division, which is a subroutine that compilers
// guard with different shortcuts, or by 32-bit division.

constexpr int kAxes = 5;

struct Extents {
  size_t along[kAxes];
};

template <class Index>
__global__ void weigh_coordinates(Extents extents, unsigned* out, size_t n) {
  const size_t i = global_thread();
  if (i >= n) return;
  auto rest = static_cast<Index>(i);
  Index weighed = 0;
  for (const size_t extent : extents.along) {
    weighed = (weighed * 101) + (rest % static_cast<Index>(extent));
    rest /= static_cast<Index>(extent);
  }
  out[i] = static_cast<unsigned>(weighed);
}

void run_coordinates(cubench::Case& c, decltype(weigh_coordinates<size_t>)* kernel) {
  const size_t n = int_size(c);
  auto* out = c.output<unsigned>(n);
  time_kernel(c, kernel, n, Extents{{7, 31, 12, 97, 53}}, out, n);
  c.expect_each(n, "each output weighs its index's coordinates", [=] __device__(size_t i) {
    const size_t coordinates[kAxes] = {i % 7, i / 7 % 31, i / 217 % 12, i / 2604 % 97, i / 252'588 % 53};
    unsigned want = 0;
    for (const size_t coordinate : coordinates) want = (want * 101) + coordinate;
    return out[i] == want;
  });
}

CUBENCH_CASES() {
  add_idiom("square_root", "f32", "4194304", run_roots, sum_roots<false>, sum_roots<true>);
  add_idiom("transcendental", "f32", "1048576", run_waves, sum_waves<false>, sum_waves<true>);
  add_idiom("index_division", "u64", "16777216", run_coordinates, weigh_coordinates<size_t>,
            weigh_coordinates<unsigned>);
}
