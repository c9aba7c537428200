// The C interface of libcubench_tracer.so, which reads the GPU's own timestamps through CUPTI. It is a
// library of its own so that every variant of a run is timed by the same code and the same CUPTI.
#pragma once

#include <cstdint>

extern "C" {

// One kernel, copy or memset.
struct CubenchActivity {
  std::uint64_t start;  // nanoseconds; 0 where CUPTI could not take the time
  std::uint64_t end;
  std::uint32_t submission;  // rises with each call that the host makes
  std::uint32_t stream;
  const char* kernel;     // mangled, and valid until exit; null for a copy or a memset
  std::uint64_t threads;  // of a kernel
};

// False where CUPTI does not work with this driver or GPU, or is in use by a profiler.
bool cubench_tracer_start();

// Hands over the activities that have finished since the last call.
void cubench_tracer_drain(void (*take)(const CubenchActivity*, void* context), void* context);
}
