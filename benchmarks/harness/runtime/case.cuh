// The functions that cubench/harness.cuh declares.
// NOLINTBEGIN(misc-definitions-in-headers): only runtime.cu includes this file.
#pragma once

#include <chrono>

#include "execute.cuh"

namespace cubench {
namespace detail {

Registrar::Registrar(void (*add_cases)()) {
  add_cases();
}

void check(cudaError_t status, const char* call, const char* file, int line) {
  if (status == cudaSuccess) return;
  const char* slash = std::strrchr(file, '/');
  Case::fail(std::string(cudaGetErrorName(status)) + " (" + cudaGetErrorString(status) + ") from " + call +
             " at " + (slash != nullptr ? slash + 1 : file) + ":" + std::to_string(line));
}

inline void wait_for_devices(const CaseState& state) {
  int current = 0;
  CUBENCH_CHECK(cudaGetDevice(&current));
  for (const int device : state.devices) {
    CUBENCH_CHECK(cudaSetDevice(device));
    CUBENCH_CHECK(cudaDeviceSynchronize());
  }
  CUBENCH_CHECK(cudaSetDevice(current));
}

inline void poison_outputs(const CaseState& state) {
  constexpr int kPoison = 0xFF;
  for (const auto& [data, bytes] : state.outputs) {
    cudaPointerAttributes where{};
    CUBENCH_CHECK(cudaPointerGetAttributes(&where, data));
    if (where.type == cudaMemoryTypeDevice) {
      CUBENCH_CHECK(cudaMemset(data, kPoison, bytes));
    } else {
      std::memset(data, kPoison, bytes);
    }
  }
  wait_for_devices(state);
}

// Warms up with one launch, then takes the slice through `time(count)`. Outputs are poisoned before the last
// launch rather than the first, which also catches an operation that is only right once.
template <class Time>
void take_slice(CaseState& state, const char* timer, Time time) {
  constexpr double kSliceSeconds = 1.5e-3;
  constexpr double kFlushSeconds = 40e-6;
  std::vector<double>& seconds = state.outcome.seconds;
  if (!seconds.empty()) Case::fail("the case calls Case::time twice");
  state.outcome.timer = timer;
  state.checked = false;
  CUBENCH_CHECK(cudaGetLastError());
  wait_for_devices(state);

  time(1);
  size_t launches = state.launches;
  size_t taken = 0;
  if (launches == 0) {
    time(++taken);
    state.bench.timer.collect(state.outcome);
    launches = 2 + static_cast<size_t>(kSliceSeconds / (seconds.back() + kFlushSeconds));
  }
  for (size_t batch = 0; taken + 1 < launches; taken += batch) {
    batch = std::min(launches - 1 - taken, Timer::kBatch);
    time(batch);
  }
  wait_for_devices(state);
  poison_outputs(state);
  time(1);
  wait_for_devices(state);
  state.bench.timer.collect(state.outcome);
  seconds.erase(seconds.begin());
}

template <class T, class Range>
void fill(CaseState& state, void* data, size_t n, Range range) {
  fill_random<<<kSweepBlocks, kSweepThreads>>>(static_cast<T*>(data), n,
                                               draw(state.seed, state.inputs_drawn++), range);
  CUBENCH_CHECK(cudaGetLastError());
}

}  // namespace detail

size_t Case::size(size_t axis) const {
  if (axis >= state_.entry.size.size()) fail("the case's name has no size number " + std::to_string(axis));
  return state_.entry.size[axis];
}

std::uint64_t Case::seed() const {
  return state_.seed;
}

void* Case::allocate(size_t bytes) {
  void* data = state_.bench.memory.take(std::max<size_t>(bytes, 1));
  if (data == nullptr) skip("the GPU has too little free memory for this case");
  int device = 0;
  CUBENCH_CHECK(cudaGetDevice(&device));
  state_.devices.insert(device);
  return data;
}

void* Case::allocate_pinned(size_t bytes) {
  for (detail::PinnedBlock& block : state_.bench.pinned) {
    if (!block.taken && block.bytes >= bytes) {
      block.taken = true;
      return block.memory.get();
    }
  }
  void* data = nullptr;
  CUBENCH_CHECK(
      cudaHostAlloc(&data, std::max<size_t>(bytes, 1), cudaHostAllocPortable | cudaHostAllocMapped));
  state_.bench.pinned.push_back({detail::PinnedMemory(data), bytes, true});
  return data;
}

void Case::fill_integers(void* data, size_t n, detail::Scalar scalar, std::uint64_t low, std::uint64_t high) {
  const detail::IntegerRange range{low, high - low + 1};
  if (scalar == detail::Scalar::i8) detail::fill<std::uint8_t>(state_, data, n, range);
  if (scalar == detail::Scalar::i16) detail::fill<std::uint16_t>(state_, data, n, range);
  if (scalar == detail::Scalar::i32) detail::fill<std::uint32_t>(state_, data, n, range);
  if (scalar == detail::Scalar::i64) detail::fill<std::uint64_t>(state_, data, n, range);
}

void Case::fill_reals(void* data, size_t n, detail::Scalar scalar, double low, double high) {
  if (scalar == detail::Scalar::f32) {
    detail::fill<float>(state_, data, n,
                        detail::RealRange<float>{static_cast<float>(low), static_cast<float>(high)});
  } else {
    detail::fill<double>(state_, data, n, detail::RealRange<double>{low, high});
  }
}

void Case::poison_before_check(void* data, size_t bytes) {
  if (bytes != 0) state_.outputs.emplace_back(data, bytes);
}

void Case::bytes(size_t amount, Link link) {
  state_.outcome.bytes = static_cast<double>(amount);
  state_.outcome.link = link;
}

void Case::flops(double amount) {
  state_.outcome.flops = amount;
}

void Case::bus_bytes(double amount) {
  state_.outcome.bus_bytes = amount;
}

void Case::before_each(Operation reset) {
  state_.reset = std::move(reset);
}

void Case::time(const Operation& operation) {
  detail::Timer& timer = state_.bench.timer;
  // The timer's stream is on device 0, and a case with several devices may leave another current.
  const auto on_first_device = [](const Operation& step) {
    return [&step](cudaStream_t stream) {
      if (step) step(stream);
      CUBENCH_CHECK(cudaSetDevice(0));
    };
  };
  CUBENCH_CHECK(cudaSetDevice(0));
  detail::take_slice(state_, timer.name(), [&](size_t launches) {
    timer.time(launches, on_first_device(state_.reset), on_first_device(operation), state_.outcome);
  });
}

void Case::time_on_host(const std::function<void()>& operation) {
  using Clock = std::chrono::steady_clock;
  detail::take_slice(state_, "host", [&](size_t launches) {
    for (size_t i = 0; i < launches; ++i) {
      if (state_.reset) state_.reset(state_.bench.timer.stream());
      detail::wait_for_devices(state_);
      const Clock::time_point start = Clock::now();
      operation();
      state_.outcome.seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    }
  });
}

void Case::expect(bool holds, const std::string& what) {
  if (!holds) throw detail::Stop(detail::Status::wrong, "expected: " + what);
  state_.checked = true;
}

detail::Mismatches* Case::begin_check() {
  CUBENCH_CHECK(cudaGetLastError());
  const detail::Mismatches none{0, ~0ULL};
  state_.mismatches = scratch<detail::Mismatches>(1);  // on the device that runs this check
  CUBENCH_CHECK(cudaMemcpy(state_.mismatches, &none, sizeof none, cudaMemcpyDefault));
  return state_.mismatches;
}

void Case::end_check(size_t n, const std::string& what) {
  CUBENCH_CHECK(cudaGetLastError());
  const detail::Mismatches found = download(state_.mismatches, 1)[0];
  expect(found.count == 0, what + "; not so for " + std::to_string(found.count) + " of " + std::to_string(n) +
                               ", first at index " + std::to_string(found.first));
}

void Case::skip(const std::string& reason) {
  throw detail::Stop(detail::Status::skipped, reason);
}

void Case::fail(const std::string& reason) {
  throw detail::Stop(detail::Status::failed, reason);
}

void* Case::find_symbol(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_NOW);
  if (handle == nullptr) skip(std::string(library) + " is not on this host");
  void* found = dlsym(handle, name);
  if (found == nullptr) skip(std::string(library) + " has no " + name);
  return found;
}

void add(const std::string& stem, Body body, const std::vector<std::string>& sizes,
         const std::vector<std::string>& full_sizes) {
  const auto add_size = [&, shared = std::move(body)](const std::string& size, bool full_only) {
    detail::Entry entry{stem + "/" + size, shared, detail::parse_size(size), full_only};
    if (entry.size.empty()) detail::reject_name(entry.name, "needs a size of whole numbers joined by x");
    detail::add_entry(std::move(entry));
  };
  for (const std::string& size : sizes) add_size(size, false);
  for (const std::string& size : full_sizes) add_size(size, true);
}

void add(const std::string& name, Body body) {
  detail::add_entry({name, std::move(body), {}, false});
}

}  // namespace cubench
// NOLINTEND(misc-definitions-in-headers)
