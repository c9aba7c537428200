// The matrix-product cases: C = A B' for n x n matrices, with f16 summed in f32. `burn` repeats the product
// for long enough to reach the card's power limit, and checks every repeat.
#include <cmath>
#include <limits>

#include "../common/cublas.cuh"
#include "gemm_plain.cuh"
#include "gemm_tuned.cuh"

namespace cubench::reference {

// Counts the outputs that differ from the first product's, and poisons them for the next.
template <class T>
__global__ void compare_and_poison(T* repeat, const T* first, size_t n, unsigned long long* differences) {
  const size_t i = global_thread();
  if (i >= n) return;
  if (!(repeat[i] == first[i])) atomicAdd(differences, 1ULL);
  repeat[i] = NAN;
}

}  // namespace cubench::reference

namespace {

template <class In, class Out>
using PrepareGemm = cubench::Operation (*)(const In* a, const In* b, Out* c, int n);

template <class In, class Out>
cubench::Operation prepare_library(const In* a, const In* b, Out* c, int n) {
  return [=, cublas = Cublas()](cudaStream_t stream) { cublas.multiply(a, b, c, n, n, n, Out{1}, stream); };
}

int side_of(cubench::Case& c) {
  constexpr size_t kLongestSide = 32768;  // indices are 32-bit
  if (c.size() == 0 || c.size() % tuned::kMostBlockRows != 0 || c.size() > kLongestSide) {
    cubench::Case::skip("n must be a multiple of 256, up to 32768");
  }
  return static_cast<int>(c.size());
}

template <class In, class Out>
const In* make_matrix(cubench::Case& c, size_t n) {
  const Out* drawn = c.random<Out>(n * n, -1, 1);
  In* matrix = c.scratch<In>(n * n);
  cubench::reference::for_each(n * n, [=] __device__(size_t i) { matrix[i] = static_cast<In>(drawn[i]); });
  return matrix;
}

// Checks every output against float64. A thread takes a few rows of one column, to share the loads of B.
template <class In, class Out>
void check_product(cubench::Case& c, const In* a, const In* b, const Out* product, size_t n) {
  constexpr int kRows = 8;
  // Tensor cores truncate their sums, so errors grow with n times the size of a sum. At n = 4096 this allows
  // 0.005 in f32, which products in plain TF32 exceed.
  const double tolerance = 2 * std::numeric_limits<Out>::epsilon() * n * (1 + (std::sqrt(n) / 16));
  auto* a_wide = c.scratch<double>(n * n);
  auto* b_transposed = c.scratch<double>(n * n);
  cubench::reference::for_each(n * n, [=] __device__(size_t i) {
    a_wide[i] = static_cast<Out>(a[i]);
    b_transposed[(i % n * n) + (i / n)] = static_cast<Out>(b[i]);
  });
  c.expect_each(n * n / kRows, "each output is its row times its column", [=] __device__(size_t i) {
    const size_t first = i / n * kRows;
    const size_t column = i % n;
    double sums[kRows] = {};
    for (size_t k = 0; k < n; ++k) {
#pragma unroll
      for (int r = 0; r < kRows; ++r)
        sums[r] += a_wide[((first + r) * n) + k] * b_transposed[(k * n) + column];
    }
    bool right = true;
#pragma unroll
    for (int r = 0; r < kRows; ++r)
      right = right && fabs(product[((first + r) * n) + column] - sums[r]) <= tolerance;
    return right;
  });
}

template <class In, class Out>
void run_gemm(cubench::Case& c, PrepareGemm<In, Out> prepare) {
  const size_t n = side_of(c);
  const In* a = make_matrix<In, Out>(c, n);
  const In* b = make_matrix<In, Out>(c, n);
  Out* product = c.output<Out>(n * n);
  c.flops(2.0 * n * n * n);
  c.time(prepare(a, b, product, n));
  check_product(c, a, b, product, n);
}

// The size is NxREPEATS. The time includes the comparisons.
template <class In, class Out>
void run_burn(cubench::Case& c, PrepareGemm<In, Out> prepare) {
  constexpr int kThreads = 256;
  const size_t n = side_of(c);
  const size_t repeats = c.size(1);
  const In* a = make_matrix<In, Out>(c, n);
  const In* b = make_matrix<In, Out>(c, n);
  Out* first = c.output<Out>(n * n);
  Out* repeat = c.output<Out>(n * n);
  auto* differences = c.upload<unsigned long long>({0});
  const cubench::Operation make_first = prepare(a, b, first, n);
  const cubench::Operation make_repeat = prepare(a, b, repeat, n);
  c.flops(2.0 * n * n * n * std::fmax(repeats, 1));
  c.time([&](cudaStream_t stream) {
    make_first(stream);
    for (size_t i = 1; i < repeats; ++i) {
      make_repeat(stream);
      cubench::reference::compare_and_poison<<<blocks_for(n * n, kThreads), kThreads, 0, stream>>>(
          repeat, first, n * n, differences);
    }
  });
  check_product(c, a, b, first, n);
  c.expect(c.download(differences, 1)[0] == 0, "every repeat equals the first product");
}

template <class In, class Out>
void add_type(const std::string& type, const std::string& burn_size) {
  const auto add = [&](const std::string& implementation, PrepareGemm<In, Out> prepare) {
    cubench::add("gemm/" + implementation + "/" + type, [=](cubench::Case& c) { run_gemm(c, prepare); },
                 {"2048"}, {"4096"});
  };
  add("plain", plain::prepare_gemm<In, Out>);
  add("tuned", tuned::prepare_gemm<In, Out>);
  add("library", prepare_library<In, Out>);
  cubench::add("burn/tuned/" + type,
               [](cubench::Case& c) { run_burn<In, Out>(c, tuned::prepare_gemm<In, Out>); }, {}, {burn_size});
}

}  // namespace

// Each burn lasts about a second on an H100.
CUBENCH_CASES() {
  add_type<double, double>("f64", "4096x300");
  add_type<float, float>("f32", "4096x600");
  add_type<__half, float>("f16", "4096x2000");
}
