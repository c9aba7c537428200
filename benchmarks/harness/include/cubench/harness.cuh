// The cubench harness: write a case, and it is timed on the device, checked and reported.
//
//   __global__ void twice(const float* x, float* y, size_t n);
//
//   void run_twice(cubench::Case& c) {
//     const size_t n = c.size();
//     const float* x = c.random<float>(n, -1, 1);
//     float* y = c.output<float>(n);
//     c.bytes(2 * n * sizeof(float));
//     c.time([&](cudaStream_t stream) { twice<<<(n + 255) / 256, 256, 0, stream>>>(x, y, n); });
//     c.expect_each(n, "y is twice x", [=] __device__(size_t i) { return y[i] == 2 * x[i]; });
//   }
//
//   CUBENCH_CASES() { cubench::add("twice/plain/f32", run_twice, {"1048576"}); }
//
// The harness supplies main. This header needs C++17 and stays small, because it is part of every
// compile time that cubench reports. Kernels in namespace cubench are left out of the code table.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

// Ends the case as `failed`, naming the call and its place, unless `call` returns cudaSuccess.
#define CUBENCH_CHECK(call) ::cubench::detail::check((call), #call, __FILE__, __LINE__)

// Opens a function that registers cases with cubench::add. One for each source file; it must not use the GPU.
#define CUBENCH_CASES()                                                                    \
  static void cubench_cases();                                                             \
  static const ::cubench::detail::Registrar cubench_registrar(cubench_cases); /* NOLINT */ \
  static void cubench_cases()

namespace cubench {

// What carries a case's bytes. It decides which of the card's limits applies.
enum class Link : std::uint8_t { memory, host, peer };

using Operation = std::function<void(cudaStream_t)>;

namespace detail {

enum class Scalar : std::uint8_t { i8, i16, i32, i64, f32, f64 };

template <class T>
constexpr Scalar scalar_of() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "needs an integer, float or double");
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Scalar::f32 : Scalar::f64;
  if (sizeof(T) <= 2) return sizeof(T) == 1 ? Scalar::i8 : Scalar::i16;
  return sizeof(T) == 4 ? Scalar::i32 : Scalar::i64;
}

// What a check on the device found.
struct Mismatches {
  unsigned long long count;
  unsigned long long first;
};

template <class Predicate>
__global__ void find_mismatches(size_t n, Predicate holds, Mismatches* found) {
  const size_t stride = size_t{gridDim.x} * blockDim.x;
  unsigned long long count = 0;
  for (size_t i = (size_t{blockIdx.x} * blockDim.x) + threadIdx.x; i < n; i += stride) {
    if (!holds(i) && count++ == 0) atomicMin(&found->first, static_cast<unsigned long long>(i));
  }
  if (count != 0) atomicAdd(&found->count, count);
}

template <class T, class Reference>
struct Equal {
  const T* got;
  const Reference* want;
  __device__ bool operator()(size_t i) const { return got[i] == want[i]; }
};

template <class T, class Reference>
struct Near {
  const T* got;
  const Reference* want;
  double relative;
  double absolute;
  __device__ bool operator()(size_t i) const {
    const auto reference = static_cast<double>(want[i]);
    return fabs(static_cast<double>(got[i]) - reference) <= absolute + (relative * fabs(reference));
  }
};

struct Registrar {
  explicit Registrar(void (*add_cases)());
};

struct CaseState;

void check(cudaError_t status, const char* call, const char* file, int line);

}  // namespace detail

// One case while it runs. Its memory lasts until the case ends; pointers are device pointers on the
// current device unless said otherwise. Set-up and checks may use the default stream: `time` waits for
// the whole device before it starts and before it returns.
class Case {
 public:
  explicit Case(detail::CaseState& state) : state_(state) {}

  // A number of the size at the end of the case's name: in "1000000x50x100", size(1) is 50.
  [[nodiscard]] size_t size(size_t axis = 0) const;

  // Changes from round to round, and is the same for every variant in one round.
  [[nodiscard]] std::uint64_t seed() const;

  // Uniform random input: integers in [low, high], floating point in [low, high).
  template <class T>
  T* random(size_t n, T low, T high) {
    T* data = scratch<T>(n);
    if constexpr (std::is_floating_point_v<T>) {
      fill_reals(data, n, detail::scalar_of<T>(), low, high);
    } else {
      fill_integers(data, n, detail::scalar_of<T>(), static_cast<std::uint64_t>(low),
                    static_cast<std::uint64_t>(high));
    }
    return data;
  }

  // Memory that the operation must write whole. It is poisoned (every byte 0xFF: a NaN, or -1) before the
  // launch that is checked, which is the last one.
  template <class T>
  T* output(size_t n) {
    T* data = scratch<T>(n);
    poison_before_check(data, n * sizeof(T));
    return data;
  }

  // Working memory, with arbitrary contents.
  template <class T>
  T* scratch(size_t n) {
    return static_cast<T*>(allocate(n * sizeof(T)));
  }

  // Pinned host memory that kernels can also reach, with arbitrary contents.
  template <class T>
  T* pinned(size_t n) {
    return static_cast<T*>(allocate_pinned(n * sizeof(T)));
  }

  // Treats other memory, on the host or a device, as `output` does.
  void poison_before_check(void* data, size_t bytes);

  template <class T>
  T* upload(const std::vector<T>& values) {
    T* data = scratch<T>(values.size());
    CUBENCH_CHECK(cudaMemcpy(data, values.data(), values.size() * sizeof(T), cudaMemcpyDefault));
    return data;
  }

  template <class T>
  std::vector<T> download(const T* data, size_t n) {
    std::vector<T> values(n);
    CUBENCH_CHECK(cudaMemcpy(values.data(), data, n * sizeof(T), cudaMemcpyDefault));
    return values;
  }

  // The least that one launch must move (read plus written, for device memory) or compute.
  void bytes(size_t amount, Link link = Link::memory);
  void flops(double amount);
  // For collectives: the bytes behind bus bandwidth.
  void bus_bytes(double amount);

  // Untimed work before every launch, such as restoring an input that the operation overwrites.
  void before_each(Operation reset);

  // Warms `operation` up, then times it from its first kernel or copy to its last, with a cold L2 each time.
  // Work on other streams or devices must start after, and be joined back into, the stream given.
  // Call it once in a case.
  void time(const Operation& operation);

  // The same for work done by the CPU, by the host's clock.
  void time_on_host(const std::function<void()>& operation);

  // Checks come after `time`. One that does not hold ends the case as `wrong`; a case with none has `failed`.
  void expect(bool holds, const std::string& what);

  // `holds(i)` runs on the device for every i below n.
  template <class Predicate>
  void expect_each(size_t n, const std::string& what, Predicate holds) {
    detail::find_mismatches<<<kCheckBlocks, kCheckThreads>>>(n, holds, begin_check());
    end_check(n, what);
  }

  template <class T, class Reference>
  void expect_equal(const T* got, const Reference* want, size_t n, const std::string& what) {
    expect_each(n, what, detail::Equal<T, Reference>{got, want});
  }

  // |got - want| <= absolute + relative * |want|. A NaN never passes.
  template <class T, class Reference>
  void expect_near(const T* got, const Reference* want, size_t n, const std::string& what, double relative,
                   double absolute = 0) {
    expect_each(n, what, detail::Near<T, Reference>{got, want, relative, absolute});
  }

  // Ends the case as `skipped` (it needs two GPUs, say) or as `failed`.
  [[noreturn]] static void skip(const std::string& reason);
  [[noreturn]] static void fail(const std::string& reason);

  // A function of a shared library that is loaded on demand, so that only the cases that need the library pay
  // for it. Skips the case where the library is missing.
  template <class Function>
  static Function* symbol(const char* library, const char* name) {
    return reinterpret_cast<Function*>(find_symbol(library, name));
  }

 private:
  // Enough threads to keep any current card's memory busy.
  static constexpr int kCheckBlocks = 2048;
  static constexpr int kCheckThreads = 256;

  void* allocate(size_t bytes);
  void* allocate_pinned(size_t bytes);
  void fill_integers(void* data, size_t n, detail::Scalar scalar, std::uint64_t low, std::uint64_t high);
  void fill_reals(void* data, size_t n, detail::Scalar scalar, double low, double high);
  detail::Mismatches* begin_check();
  void end_check(size_t n, const std::string& what);
  static void* find_symbol(const char* library, const char* name);

  detail::CaseState& state_;
};

using Body = std::function<void(Case&)>;

// Registers the cases STEM/SIZE: those in `sizes` run by default, those in `full_sizes` with --full. A size
// is whole numbers joined by "x". Any other size runs when it is asked for by its full name.
void add(const std::string& stem, Body body, const std::vector<std::string>& sizes,
         const std::vector<std::string>& full_sizes = {});

// Registers one case that has no size.
void add(const std::string& name, Body body);

}  // namespace cubench
