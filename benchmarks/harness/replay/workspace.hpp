// What replay keeps in one CUDA context: a stream, its own kernels, and memory for saved copies.
#pragma once

#include <cupti.h>
#include <unistd.h>

#include <array>
#include <mutex>
#include <thread>

#include "../tracer/driver_api.hpp"
#include "../tracer/tracer.h"
#include "chunk.hpp"
#include "orders.hpp"

namespace cubench::replay {

// Thrown when replayed work does not end. Nothing stops it but the end of the process.
struct Hang {};

// The device memory that replay may still take. Kernels need some for their stacks and their code.
inline size_t spare_memory() {
  size_t free = 0;
  size_t total = 0;
  CUBENCH_CALL(cuMemGetInfo, &free, &total);
  return free - std::min(free, total / 32);
}

// Memory that kernels can reach: on the device where it fits, else pinned on the host.
class Store {
 public:
  [[nodiscard]] size_t device_bytes() const { return is_on_host_ ? 0 : bytes_; }
  [[nodiscard]] Count address() const { return address_; }

  // What it held may be lost.
  Count reserve(size_t bytes) {
    constexpr size_t kStep = size_t{2} << 20;
    if (bytes <= bytes_) return address_;
    release();
    bytes = (bytes + kStep - 1) / kStep * kStep;
    CUdeviceptr on_device = 0;
    void* on_host = nullptr;
    is_on_host_ = bytes > spare_memory() || CUBENCH_TRY(cuMemAlloc, &on_device, bytes) != CUDA_SUCCESS;
    const auto free_on_host = static_cast<size_t>(sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE));
    if (is_on_host_ && (bytes > free_on_host / 3 || CUBENCH_TRY(cuMemHostAlloc, &on_host, bytes,
                                                                CU_MEMHOSTALLOC_DEVICEMAP) != CUDA_SUCCESS))
      throw Refusal{Obstacle::too_large};
    bytes_ = bytes;
    return address_ = is_on_host_ ? reinterpret_cast<Count>(on_host) : on_device;
  }

  void release() {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (bytes_ > 0 && is_on_host_) CUBENCH_TRY(cuMemFreeHost, reinterpret_cast<void*>(address_));
    if (bytes_ > 0 && !is_on_host_) CUBENCH_TRY(cuMemFree, address_);
    bytes_ = 0;
  }

 private:
  Count address_ = 0;
  size_t bytes_ = 0;
  bool is_on_host_ = false;
};

// The memory of one Checkpoint.
struct Stores {
  Store before;
  Store after;
  Store all_chunks;
  Store written_chunks;
};

// The records of the work on replay's streams, which CUPTI delivers among the program's.
class OwnActivity {
 public:
  void add_stream(std::uint32_t stream) {
    const std::lock_guard lock(mutex_);
    streams_.insert(stream);
  }

  // False if it is the program's.
  bool take(const CubenchActivity& activity) {
    const std::lock_guard lock(mutex_);
    if (streams_.count(activity.stream) == 0) return false;
    const bool is_replayed =
        activity.kernel != nullptr && std::string_view(activity.kernel).substr(0, 8) != "cubench_";
    if (is_replayed) launches_.emplace(activity.start, activity.end - activity.start);
    return true;
  }

  // The time of each replayed launch since the last call, in order. They must all have ended.
  std::vector<double> times() {
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    const std::lock_guard lock(mutex_);
    std::vector<double> seconds;
    seconds.reserve(launches_.size());
    for (const auto& [start, nanoseconds] : launches_)
      seconds.push_back(static_cast<double>(nanoseconds) * 1e-9);
    launches_.clear();
    return seconds;
  }

 private:
  std::mutex mutex_;
  std::set<std::uint32_t> streams_;
  std::multimap<std::uint64_t, std::uint64_t> launches_;
};

// It lasts as long as its context, which frees all that it holds.
class Workspace {
 public:
  Workspace(CUcontext context, const Orders& orders, OwnActivity& activity) {
    CUmodule module = nullptr;
    for (const std::string& file : orders.helpers) {
      if (CUBENCH_TRY(cuModuleLoad, &module, file.c_str()) == CUDA_SUCCESS) break;
      module = nullptr;
    }
    if (module == nullptr) throw Refusal{Obstacle::old_tools};
    CUBENCH_CALL(cuModuleGetFunction, &hash, module, "cubench_hash");
    CUBENCH_CALL(cuModuleGetFunction, &copy, module, "cubench_copy");
    CUBENCH_CALL(cuModuleGetFunction, &compare, module, "cubench_compare");
    CUBENCH_CALL(cuModuleGetFunction, &poison, module, "cubench_poison");
    CUBENCH_CALL(cuModuleGetFunction, &count_mended, module, "cubench_count_mended");
    CUBENCH_CALL(cuModuleGetFunction, &evict_, module, "cubench_evict");
    CUBENCH_CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    std::uint32_t id = 0;
    if (cuptiGetStreamIdEx(context, stream, 0, &id) != CUPTI_SUCCESS) throw Refusal{Obstacle::old_tools};
    activity.add_stream(id);
  }

  CUstream stream = nullptr;
  CUfunction hash = nullptr;
  CUfunction copy = nullptr;
  CUfunction compare = nullptr;
  CUfunction poison = nullptr;
  CUfunction count_mended = nullptr;
  std::array<Stores, 2> stores;  // the second is for a launch inside a graph
  Store results;
  Store some_chunks;

  static int attribute(CUdevice_attribute which) {
    CUdevice device = 0;
    int value = 0;
    CUBENCH_CALL(cuCtxGetDevice, &device);
    CUBENCH_CALL(cuDeviceGetAttribute, &value, which, device);
    return value;
  }

  template <class... Arguments>
  void for_chunks(CUfunction kernel, size_t chunks, Arguments... arguments) const {
    std::array<void*, sizeof...(Arguments)> pointers{&arguments...};
    if (chunks == 0) return;
    CUBENCH_CALL(cuLaunchKernel, kernel, static_cast<unsigned>(chunks), 1, 1, kChunkThreads, 1, 1, 0, stream,
                 pointers.data(), nullptr);
  }

  template <class T>
  Count upload(Store& store, const std::vector<T>& values) const {
    const Count address = store.reserve(std::max<size_t>(values.size(), 1) * sizeof(T));
    CUBENCH_CALL(cuMemcpyHtoDAsync, address, values.data(), values.size() * sizeof(T), stream);
    return address;
  }

  template <class T>
  [[nodiscard]] std::vector<T> download(Count address, size_t count) const {
    std::vector<T> values(count);
    CUBENCH_CALL(cuMemcpyAsync, reinterpret_cast<CUdeviceptr>(values.data()), address, count * sizeof(T),
                 stream);
    CUBENCH_CALL(cuStreamSynchronize, stream);
    return values;
  }

  void await(Seconds patience) const {
    const Clock::time_point start = Clock::now();
    CUresult status = CUDA_SUCCESS;
    while ((status = CUBENCH_TRY(cuStreamQuery, stream)) == CUDA_ERROR_NOT_READY) {
      if (Clock::now() - start > patience) throw Hang{};
      std::this_thread::yield();
    }
    tracer::check(status);
  }

  void empty_l2() {
    if (zeros_.device_bytes() == 0) {
      const size_t bytes =
          size_t{2} * attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);  // it is not strictly LRU
      if (bytes > spare_memory()) return;
      zeros_.reserve(bytes);
      CUBENCH_CALL(cuMemsetD8Async, zeros_.address(), 0, zeros_.device_bytes(), stream);
    }
    for_chunks(evict_, zeros_.device_bytes() / kChunkBytes, zeros_.address());
  }

  [[nodiscard]] size_t saved_bytes() const {
    size_t bytes = 0;
    for (const Stores& some : stores) bytes += some.before.device_bytes() + some.after.device_bytes();
    return bytes;
  }

  void release_memory() {
    for (Stores& some : stores) {
      for (Store* store : {&some.before, &some.after, &some.all_chunks, &some.written_chunks})
        store->release();
    }
    for (Store* store : {&results, &some_chunks, &zeros_}) store->release();
  }

 private:
  CUfunction evict_ = nullptr;
  Store zeros_;
};

}  // namespace cubench::replay
