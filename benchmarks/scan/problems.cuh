// The inputs and checks of the prefix sums and of compact_offsets, shared by every implementation.
#pragma once

#include <limits>

#include "../common/launch.cuh"

template <class T>
struct SumProblem {
  const T* in;
  T* out;
  size_t n;
  bool exclusive;
};

// offsets[0] = 0 and offsets[i + 1] = offsets[i] + stops[i] - starts[i]. Where some stop is below its start,
// `first_bad` gets the lowest such index and the offsets mean nothing; otherwise it gets kNoBadList.
template <class T>
struct OffsetsProblem {
  const T* starts;
  const T* stops;
  std::int64_t* offsets;
  unsigned long long* first_bad;
  size_t n;
};

constexpr unsigned long long kNoBadList = ~0ULL;

template <class T>
void clear_first_bad(const OffsetsProblem<T>& p, cudaStream_t stream) {
  CUBENCH_CHECK(cudaMemsetAsync(p.first_bad, 0xFF, sizeof *p.first_bad, stream));
}

template <class T>
void round_to_whole(T* values, size_t n) {
  cubench::reference::for_each(n, [=] __device__(size_t i) { values[i] = rint(values[i]); });
}

// Inputs are whole numbers of either sign, so small that a random walk of 2^33 steps stays ten standard
// deviations inside what T holds exactly. Every order of addition then gives the same bits, and
// floating-point sums are checked as strictly as integer ones.
template <class T>
SumProblem<T> make_sum_problem(cubench::Case& c, bool exclusive) {
  constexpr int kWalkBits = 20;
  constexpr auto kLargest = static_cast<T>(1LL << (std::numeric_limits<T>::digits - kWalkBits));
  const size_t n = c.size();
  T* in = c.random<T>(n, -kLargest, kLargest);
  if constexpr (std::is_floating_point_v<T>) round_to_whole(in, n);
  c.bytes(2 * n * sizeof(T));
  return {in, c.output<T>(n), n, exclusive};
}

template <class T>
void check_sums(cubench::Case& c, const SumProblem<T>& p) {
  c.expect_each(p.n, "each sum is the one before plus an input", [p] __device__(size_t i) {
    if (i == 0) return p.out[0] == (p.exclusive ? T{0} : p.in[0]);
    return p.out[i] == p.out[i - 1] + p.in[p.exclusive ? i - 1 : i];
  });
}

// `prepare(c, problem)` allocates what an implementation needs and returns its launch.
template <class T>
using PrepareSum = cubench::Operation (*)(cubench::Case&, const SumProblem<T>&);

template <class T>
void add_sum(bool exclusive, const std::string& implementation, PrepareSum<T> prepare, const Sizes& sizes,
             const Sizes& full_sizes) {
  const auto run = [=](cubench::Case& c) {
    const SumProblem<T> problem = make_sum_problem<T>(c, exclusive);
    c.time(prepare(c, problem));
    check_sums(c, problem);
  };
  cubench::add((exclusive ? "exclusive_sum/" : "sum/") + implementation + "/" + type_name<T>(), run, sizes,
               full_sizes);
}

// Lists span up to T's whole range (2^33 for i64), and a quarter of them are empty. `starts` and `stops`
// begin `skip_starts` and `skip_stops` elements into their allocations.
template <class T>
OffsetsProblem<T> make_offsets_problem(cubench::Case& c, size_t skip_starts, size_t skip_stops) {
  constexpr auto kHigh = static_cast<T>(sizeof(T) == 8 ? (1LL << 32) - 1 : std::numeric_limits<T>::max());
  const size_t n = c.size();
  T* starts = c.random<T>(n + skip_starts, -kHigh - 1, kHigh) + skip_starts;
  T* stops = c.random<T>(n + skip_stops, -kHigh - 1, kHigh) + skip_stops;
  cubench::reference::for_each(n, [=] __device__(size_t i) {
    const T a = starts[i];
    const T b = (stops[i] & 3) == 0 ? a : stops[i];
    starts[i] = a < b ? a : b;
    stops[i] = a < b ? b : a;
  });
  c.bytes((2 * n * sizeof(T)) + ((n + 1) * sizeof(std::int64_t)));
  auto* first_bad = c.upload<unsigned long long>({0});  // not `output`: its poison would read as kNoBadList
  return {starts, stops, c.output<std::int64_t>(n + 1), first_bad, n};
}

// Checks the timed result, then spoils three lists and has `run_again` find the first.
template <class T>
void check_offsets(cubench::Case& c, const OffsetsProblem<T>& p, const std::function<void()>& run_again) {
  c.expect_each(p.n + 1, "each offset is the one before plus a list's length", [p] __device__(size_t i) {
    if (i == 0) return p.offsets[0] == 0;
    return p.offsets[i] == p.offsets[i - 1] + (std::int64_t{p.stops[i - 1]} - p.starts[i - 1]);
  });
  c.expect(c.download(p.first_bad, 1)[0] == kNoBadList, "no list is reported as bad");
  if (p.n == 0) return;

  const size_t first = c.seed() % p.n;
  for (const size_t bad : {first, (first + p.n) / 2, p.n - 1}) {
    CUBENCH_CHECK(cudaMemset(const_cast<T*>(p.starts) + bad, 1, sizeof(T)));
    CUBENCH_CHECK(cudaMemset(const_cast<T*>(p.stops) + bad, 0, sizeof(T)));
  }
  run_again();
  c.expect(c.download(p.first_bad, 1)[0] == first, "the first list with stop < start is reported");
}

template <class T>
using PrepareOffsets = cubench::Operation (*)(cubench::Case&, const OffsetsProblem<T>&);

// A size is N, or NxAxB for `starts` and `stops` that begin A and B elements into their allocations.
template <class T>
void add_offsets(const std::string& implementation, PrepareOffsets<T> prepare, const Sizes& sizes,
                 const Sizes& full_sizes) {
  const auto run = [=](cubench::Case& c, size_t skip_starts, size_t skip_stops) {
    const OffsetsProblem<T> problem = make_offsets_problem<T>(c, skip_starts, skip_stops);
    const cubench::Operation launch = prepare(c, problem);
    c.time(launch);
    check_offsets(c, problem, [&] { launch(nullptr); });
  };
  const std::string stem = "offsets/" + implementation + "/" + type_name<T>();
  cubench::add(stem, [=](cubench::Case& c) { run(c, 0, 0); }, sizes, full_sizes);
  cubench::add(stem, [=](cubench::Case& c) { run(c, c.size(1), c.size(2)); }, {}, {"100000000x1x2"});
}
