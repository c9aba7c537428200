// Copies from global to shared memory that bypass the registers. Before sm_80 they are ordinary copies.
#pragma once

#include "launch.cuh"

__device__ __forceinline__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// Copies kBytes (4, 8 or 16), or writes zeros and reads nothing if `present` is false.
template <int kBytes>
__device__ __forceinline__ void copy_async(void* to, const void* from, bool present = true) {
#if __CUDA_ARCH__ >= 800
  const int read = present ? kBytes : 0;
  if constexpr (kBytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from),
                 "r"(read)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(shared_address(to)), "l"(from),
                 "r"(read), "n"(kBytes)
                 : "memory");
  }
#else
  *static_cast<Bits<kBytes>*>(to) = present ? *static_cast<const Bits<kBytes>*>(from) : Bits<kBytes>{};
#endif
}

// Closes the group of this thread's copies since the last call.
__device__ __forceinline__ void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Waits until at most kPending of this thread's groups are unfinished.
template <int kPending>
__device__ __forceinline__ void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
#endif
}

// Asks for `bytes` at `from`, both multiples of 16, to be brought into L2. A whole warp calls it.
__device__ __forceinline__ void prefetch_to_l2(const void* from, int bytes, int lane) {
#if __CUDA_ARCH__ >= 900
  if (lane == 0) asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"(bytes));
#else
  constexpr int kLine = 128;
  for (int at = lane * kLine; at < bytes; at += kWarp * kLine) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(static_cast<const char*>(from) + at));
  }
#endif
}

// A ring of 1, 2 or 4 stages in shared memory, through which a block streams its operands. `fill(stage)`
// starts the copies of the next item, if there is one.
class StageRing {
 public:
  // As many as the current device has room for.
  static int stages_for(size_t stage_bytes) {
    constexpr size_t kStaticBytes = 2048;  // left for a kernel's other shared memory
    const size_t room = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - kStaticBytes;
    int stages = kMostStages;
    while (stages > 1 && stages * stage_bytes > room) stages /= 2;
    return stages;
  }

  template <class Fill>
  __device__ __forceinline__ StageRing(int stages, Fill& fill) : last_(stages - 1) {
#pragma unroll 1
    for (int stage = 0; stage < max(last_, 1); ++stage) {
      fill(stage);
      commit_copies();
    }
  }

  // Waits for the next item and returns its stage. The whole block calls it.
  template <class Fill>
  __device__ __forceinline__ int acquire(Fill& fill) {
    if (last_ == 0 && turn_ > 0) {  // a single stage can only be refilled once it has been used
      __syncthreads();
      fill(0);
      commit_copies();
    }
    if (last_ == kMostStages - 1) {
      wait_for_copies<kMostStages - 2>();
    } else {
      wait_for_copies<0>();
    }
    __syncthreads();
    return turn_++ & last_;
  }

  // Refills the stage before the one acquired. Each thread calls it once after each acquire, best while other
  // warps keep the tensor cores busy.
  template <class Fill>
  __device__ __forceinline__ void refill(Fill& fill) const {
    if (last_ == 0) return;
    fill((turn_ + last_ - 1) & last_);
    commit_copies();
  }

 private:
  static constexpr int kMostStages = 4;

  int last_;
  int turn_ = 0;
};

// Lets `kernel` have `bytes` of dynamic shared memory, or skips the case where the device has less.
template <class Kernel>
void allow_shared_memory(Kernel* kernel, size_t bytes) {
  if (bytes > static_cast<size_t>(device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin))) {
    cubench::Case::skip("needs " + std::to_string(bytes) + " bytes of shared memory in a block");
  }
  CUBENCH_CHECK(
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(bytes)));
}
