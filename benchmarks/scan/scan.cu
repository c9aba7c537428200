// The scan cases that use no library.
#include "plain.cuh"
#include "sizes.cuh"
#include "tuned.cuh"

namespace {

// compact_offsets on one CPU thread, as Awkward Array does it. Inputs and outputs are in host memory.
void run_cpu_offsets(cubench::Case& c) {
  const OffsetsProblem<std::int32_t> p = make_offsets_problem<std::int32_t>(c, 0, 0);
  c.bytes(0);  // none of the card's limits applies
  std::vector<std::int32_t> starts;
  std::vector<std::int32_t> stops;
  std::vector<std::int64_t> offsets(p.n + 1);
  unsigned long long first_bad = 0;
  const auto fetch_inputs = [&] {
    starts = c.download(p.starts, p.n);
    stops = c.download(p.stops, p.n);
  };
  const auto compact = [&] {
    first_bad = kNoBadList;
    offsets[0] = 0;
    for (size_t i = 0; i < p.n; ++i) {
      if (stops[i] < starts[i]) {
        first_bad = i;
        return;
      }
      offsets[i + 1] = offsets[i] + (std::int64_t{stops[i]} - starts[i]);
    }
  };
  const auto send_outputs = [&] {
    CUBENCH_CHECK(
        cudaMemcpy(p.offsets, offsets.data(), offsets.size() * sizeof offsets[0], cudaMemcpyDefault));
    CUBENCH_CHECK(cudaMemcpy(p.first_bad, &first_bad, sizeof first_bad, cudaMemcpyDefault));
  };
  fetch_inputs();
  c.poison_before_check(offsets.data(), offsets.size() * sizeof offsets[0]);
  c.time_on_host(compact);
  send_outputs();
  check_offsets(c, p, [&] {
    fetch_inputs();
    compact();
    send_outputs();
  });
}

template <class T>
void add_sums(const Sizes& sizes, const Sizes& full_sizes) {
  add_sum<T>(false, "plain", plain::prepare_sum<T>, sizes, full_sizes);
  add_sum<T>(false, "tuned", tuned::prepare_sum<T>, sizes, full_sizes);
  add_sum<T>(true, "plain", plain::prepare_sum<T>, {}, all_sum_sizes());
  add_sum<T>(true, "tuned", tuned::prepare_sum<T>, {}, all_sum_sizes());
}

template <class T>
void add_all_offsets(const Sizes& sizes, const Sizes& full_sizes) {
  add_offsets<T>("plain", plain::prepare_offsets<T>, sizes, full_sizes);
  add_offsets<T>("tuned", tuned::prepare_offsets<T>, sizes, full_sizes);
}

}  // namespace

CUBENCH_CASES() {
  Sizes longest = other_sum_sizes();
  longest.emplace_back(kBeyondInt32);
  add_sums<std::int32_t>({kHeadlineSum}, longest);
  add_sums<std::int64_t>({}, all_sum_sizes());
  add_sums<float>({"1000000"}, all_sum_sizes());
  add_sums<double>({"67108864"}, all_sum_sizes());

  add_all_offsets<std::int8_t>({}, all_offsets_sizes());
  add_all_offsets<std::int16_t>({"20000000"}, all_offsets_sizes());
  add_all_offsets<std::int32_t>({kHeadlineOffsets}, other_offsets_sizes());
  add_all_offsets<std::int64_t>({}, all_offsets_sizes());
  add_offsets<std::int32_t>("hillis_steele", plain::prepare_hillis_steele<std::int32_t>, {},
                            all_offsets_sizes());
  cubench::add("offsets/cpu/i32", run_cpu_offsets, {}, all_offsets_sizes());
}
