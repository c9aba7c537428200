// Times launches on the device, by CUPTI's timestamps or by CUDA events.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "../tracer/tracer.h"
#include "kernels.cuh"
#include "outcome.cuh"

namespace cubench::detail {

// The tracer library that CUBENCH_TRACER names, or null where there is none or CUPTI refuses to start.
inline decltype(&cubench_tracer_drain) start_tracer() {
  const char* path = std::getenv("CUBENCH_TRACER");
  void* library = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
  if (library == nullptr) return nullptr;
  auto* start = reinterpret_cast<decltype(&cubench_tracer_start)>(dlsym(library, "cubench_tracer_start"));
  if (start == nullptr || !start()) return nullptr;
  return reinterpret_cast<decltype(&cubench_tracer_drain)>(dlsym(library, "cubench_tracer_drain"));
}

template <class Pointer, cudaError_t (*Destroy)(Pointer)>
struct Destroyer {
  void operator()(Pointer handle) const { Destroy(handle); }
};

template <class Pointer, cudaError_t (*Destroy)(Pointer)>
using Handle = std::unique_ptr<std::remove_pointer_t<Pointer>, Destroyer<Pointer, Destroy>>;

using DeviceMemory = Handle<void*, cudaFree>;
using PinnedMemory = Handle<void*, cudaFreeHost>;

class Timer {
 public:
  // Launches queued behind one gate: few enough to fit the driver's launch queue.
  static constexpr size_t kBatch = 32;

  // CUPTI starts soonest before the context exists, so `drain_` is the first member.
  Timer() : drain_(start_tracer()) {
    cudaStream_t stream = nullptr;
    // A blocking stream: work that a case sends to the default stream still falls between the marks.
    CUBENCH_CHECK(cudaStreamCreate(&stream));
    stream_.reset(stream);

    int l2_bytes = 0;
    CUBENCH_CHECK(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0));
    flush_bytes_ = 2 * static_cast<size_t>(l2_bytes);  // replacement is not strictly LRU
    void* memory = nullptr;
    CUBENCH_CHECK(cudaMalloc(&memory, flush_bytes_));
    flush_buffer_.reset(memory);
    CUBENCH_CHECK(cudaMemset(memory, 0, flush_bytes_));

    CUBENCH_CHECK(cudaMallocHost(&memory, sizeof(unsigned)));
    gate_.reset(memory);
    *opened() = 0;

    for (size_t i = 0; drain_ == nullptr && i < 2 * kBatch; ++i) {
      cudaEvent_t event = nullptr;
      CUBENCH_CHECK(cudaEventCreate(&event));
      events_.emplace_back(event);
    }
    // Loads the kernels: loading one behind a closed gate would wait for the gate's limit.
    cubench_gate<<<1, 1, 0, stream>>>(opened(), 0, 0);
    flush_l2();
    cubench_end_of_launch<<<1, 1, 0, stream>>>();
    CUBENCH_CHECK(cudaGetLastError());
    CUBENCH_CHECK(cudaDeviceSynchronize());
    drain();
  }

  [[nodiscard]] const char* name() const { return drain_ != nullptr ? "cupti" : "events"; }
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  // Takes `launches` (at most kBatch), whose times are in `outcome` after the next `collect`. `prepare` is
  // untimed and comes before each launch.
  void time(size_t launches, const Operation& prepare, const Operation& operation, Outcome& outcome) {
    constexpr long long kGateLimitCycles = 4'000'000;  // about 2 ms
    cubench_gate<<<1, 1, 0, stream()>>>(opened(), ++ticket_, kGateLimitCycles);
    for (size_t i = 0; i < launches; ++i) {
      prepare(stream());
      flush_l2();
      if (drain_ == nullptr) CUBENCH_CHECK(cudaEventRecord(events_[2 * i].get(), stream()));
      operation(stream());
      CUBENCH_CHECK(cudaGetLastError());
      if (drain_ == nullptr) {
        CUBENCH_CHECK(cudaEventRecord(events_[(2 * i) + 1].get(), stream()));
      } else {
        cubench_end_of_launch<<<1, 1, 0, stream()>>>();
      }
    }
    *opened() = ticket_;
    CUBENCH_CHECK(cudaDeviceSynchronize());
    if (drain_ == nullptr) {
      read_events(launches, outcome);
    } else {
      unread_ += launches;
    }
  }

  // CUPTI takes most of a millisecond to hand its records over, so this is done once for many batches.
  void collect(Outcome& outcome) {
    if (unread_ > 0) read_trace(unread_, outcome);
  }

  // Takes the activities that CUPTI has recorded since the last call.
  std::vector<CubenchActivity> drain() {
    unread_ = 0;
    std::vector<CubenchActivity> activities;
    const auto keep = [](const CubenchActivity* activity, void* into) {
      static_cast<std::vector<CubenchActivity>*>(into)->push_back(*activity);
    };
    if (drain_ != nullptr) drain_(keep, &activities);
    return activities;
  }

 private:
  [[nodiscard]] volatile unsigned* opened() const { return static_cast<volatile unsigned*>(gate_.get()); }

  void flush_l2() {
    cubench_flush_l2<<<kSweepBlocks, kSweepThreads, 0, stream()>>>(static_cast<uint4*>(flush_buffer_.get()),
                                                                   flush_bytes_ / sizeof(uint4));
  }

  void read_events(size_t launches, Outcome& outcome) const {
    for (size_t i = 0; i < launches; ++i) {
      float milliseconds = 0;
      CUBENCH_CHECK(cudaEventElapsedTime(&milliseconds, events_[2 * i].get(), events_[(2 * i) + 1].get()));
      outcome.seconds.push_back(milliseconds * 1e-3);
    }
  }

  // A launch is whatever was submitted between a flush and the next end mark.
  void read_trace(size_t launches, Outcome& outcome) {
    std::vector<CubenchActivity> activities = drain();
    std::sort(activities.begin(), activities.end(),
              [](const auto& a, const auto& b) { return a.submission < b.submission; });
    const auto is = [](const CubenchActivity& activity, const char* mark) {
      return activity.kernel != nullptr && std::strstr(activity.kernel, mark) != nullptr;
    };
    const size_t expected = outcome.seconds.size() + launches;
    bool inside = false;
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    for (const CubenchActivity& activity : activities) {
      if (is(activity, "cubench_flush_l2")) {
        inside = true;
        first = UINT64_MAX;
        last = 0;
      } else if (is(activity, "cubench_end_of_launch")) {
        if (last == 0) Case::fail("the timed operation gave the GPU no work");
        if (inside) outcome.seconds.push_back(static_cast<double>(last - first) * 1e-9);
        inside = false;
      } else if (inside) {
        if (activity.start == 0 || activity.end == 0) Case::fail("CUPTI gave no timestamp for a launch");
        first = std::min(first, activity.start);
        last = std::max(last, activity.end);
        outcome.streams.insert(activity.stream);
        if (activity.kernel != nullptr) outcome.kernels.insert(activity.kernel);
      }
    }
    if (outcome.seconds.size() != expected) Case::fail("CUPTI lost the records of some launches");
  }

  decltype(&cubench_tracer_drain) drain_;
  Handle<cudaStream_t, cudaStreamDestroy> stream_;
  std::vector<Handle<cudaEvent_t, cudaEventDestroy>> events_;
  DeviceMemory flush_buffer_;
  size_t flush_bytes_ = 0;
  PinnedMemory gate_;
  unsigned ticket_ = 0;
  size_t unread_ = 0;
};

}  // namespace cubench::detail
