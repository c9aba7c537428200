// McCalpin's STREAM kernels on doubles. Bound: 16 bytes an element for copy and scale, 24 for add and triad.
// A thread of `plain` takes one element, and a thread of `tuned` 16 bytes of them.
#include "../common/launch.cuh"

namespace stream {

constexpr int kThreads = 256;

enum class Kernel : std::uint8_t { copy, scale, add, triad };

template <Kernel kKernel>
constexpr bool kReadsBoth = kKernel == Kernel::add || kKernel == Kernel::triad;

template <Kernel kKernel>
__device__ double apply(double a, double b, double factor) {
  if (kKernel == Kernel::copy) return a;
  if (kKernel == Kernel::scale) return factor * a;
  return kKernel == Kernel::add ? a + b : a + (factor * b);
}

template <Kernel kKernel>
__global__ void plain(const double* a, const double* b, double* out, double factor, size_t n) {
  const size_t i = global_thread();
  if (i < n) out[i] = apply<kKernel>(a[i], kReadsBoth<kKernel> ? b[i] : 0, factor);
}

template <Kernel kKernel>
__global__ void tuned(const double* a, const double* b, double* out, double factor, size_t n) {
  const size_t i = 2 * global_thread();
  if (i + 1 < n) {
    const auto x = load_pack<Vector<double>>(a + i);
    const auto y = kReadsBoth<kKernel> ? load_pack<Vector<double>>(b + i) : x;
    store_pack(out + i, Vector<double>{{apply<kKernel>(x.at[0], y.at[0], factor),
                                        apply<kKernel>(x.at[1], y.at[1], factor)}});
  } else if (i < n) {
    out[i] = apply<kKernel>(a[i], b[i], factor);
  }
}

// Every kernel is out = weight_a * a + weight_b * b, which is how it is checked.
struct Weights {
  double a;
  double b;
};

constexpr double kFactor = 3;

void run(cubench::Case& c, decltype(&plain<Kernel::copy>) kernel, int per_thread, Weights weights) {
  const size_t n = c.size();
  const double* a = c.random<double>(n, 1, 2);
  const double* b = c.random<double>(n, 1, 2);
  auto* out = c.output<double>(n);
  c.bytes((weights.b == 0 ? 2 : 3) * n * sizeof(double));
  c.time([&](cudaStream_t stream) {
    kernel<<<blocks_for(n, kThreads * per_thread), kThreads, 0, stream>>>(a, b, out, kFactor, n);
  });
  c.expect_each(n, "each output follows from its inputs", [=] __device__(size_t i) {
    return fabs(out[i] - ((weights.a * a[i]) + (weights.b * b[i]))) <= 2e-15;  // with or without an FMA
  });
}

template <Kernel kKernel>
void add(const std::string& operation, Weights weights) {
  const Sizes sizes = {"67108864"};
  cubench::add(
      operation + "/plain/f64", [=](cubench::Case& c) { run(c, plain<kKernel>, 1, weights); }, sizes);
  cubench::add(
      operation + "/tuned/f64", [=](cubench::Case& c) { run(c, tuned<kKernel>, 2, weights); }, sizes);
}

}  // namespace stream

CUBENCH_CASES() {
  using stream::Kernel;
  stream::add<Kernel::copy>("copy", {1, 0});
  stream::add<Kernel::scale>("scale", {stream::kFactor, 0});
  stream::add<Kernel::add>("add", {1, 1});
  stream::add<Kernel::triad>("triad", {1, stream::kFactor});
}
