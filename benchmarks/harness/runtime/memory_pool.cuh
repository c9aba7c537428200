// Device memory that outlives a case. Allocating, freeing and waiting for the driver's wipe take longer than
// most cases do; and variants that run in one process should have their data in the same place.
#pragma once

#include <chrono>
#include <thread>

#include "timer.cuh"

namespace cubench::detail {

class MemoryPool {
 public:
  // Zeros on the current device, as from a fresh allocation; null if it has too little memory.
  void* take(size_t bytes) {
    const size_t alignment = bytes >= kPage ? kPage : 512;
    const auto padded = [&](size_t size) { return (size + alignment - 1) / alignment * alignment; };
    int device = 0;
    CUBENCH_CHECK(cudaGetDevice(&device));
    const auto has_room = [&](const Slab& slab) {
      return slab.device == device && padded(slab.used) + bytes <= slab.bytes;
    };
    auto slab = std::find_if(slabs_.begin(), slabs_.end(), has_room);
    if (slab == slabs_.end()) {
      // Some room to spare, so that a variant with a slightly larger size fits the same slab.
      if (!add_slab(device, (bytes + (bytes / 16) + kPage) / kPage * kPage) &&
          !add_slab(device, padded(bytes)))
        return nullptr;
      slab = slabs_.end() - 1;
    }
    void* data = static_cast<char*>(slab->memory.get()) + padded(slab->used);
    slab->used = padded(slab->used) + bytes;
    CUBENCH_CHECK(cudaMemset(data, 0, bytes));
    CUBENCH_CHECK(cudaStreamSynchronize(nullptr));
    return data;
  }

  // After a case. `most_kept` bounds what the next one, and any other process, cannot have.
  void give_all_back(size_t most_kept) {
    size_t bytes = 0;
    for (Slab& slab : slabs_) {
      slab.used = 0;
      bytes += slab.bytes;
    }
    if (bytes > most_kept) free_unused();
  }

 private:
  static constexpr size_t kPage = size_t{2} << 20;

  struct Slab {
    DeviceMemory memory;
    int device;
    size_t bytes;
    size_t used;
  };

  bool add_slab(int device, size_t bytes) {
    void* memory = nullptr;
    cudaError_t status = cudaMalloc(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      free_unused();
      return false;
    }
    CUBENCH_CHECK(status);
    slabs_.push_back({DeviceMemory(memory), device, bytes, 0});
    return true;
  }

  // The driver wipes freed memory in the background, at about 590 GB/s on an H100. A scan timed meanwhile
  // was 15% slower, and no call waits for the wipe.
  void free_unused() {
    constexpr double kWipedBytesPerSecond = 500e9;
    const auto unused =
        std::stable_partition(slabs_.begin(), slabs_.end(), [](const Slab& slab) { return slab.used > 0; });
    double bytes = 0;
    for (auto slab = unused; slab != slabs_.end(); ++slab) bytes += static_cast<double>(slab->bytes);
    slabs_.erase(unused, slabs_.end());
    std::this_thread::sleep_for(std::chrono::duration<double>(bytes / kWipedBytesPerSecond));
  }

  std::vector<Slab> slabs_;
};

}  // namespace cubench::detail
