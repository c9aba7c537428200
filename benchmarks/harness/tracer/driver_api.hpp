// Calls into NVIDIA's driver, which has loaded this library. Functions are looked up as they are needed, so
// an old driver lacks only those.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <optional>
#include <string>

#if CUDA_VERSION < 12040
// NOLINTBEGIN(readability-identifier-naming)
extern "C" CUresult cuFuncGetName(const char** name, CUfunction function);
extern "C" CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size);
// NOLINTEND(readability-identifier-naming)
#endif

namespace cubench::tracer {

struct DriverError {
  CUresult status;
};

inline void* driver_symbol(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  return dlsym(library, name);
}

inline void check(CUresult status) {
  if (status != CUDA_SUCCESS) throw DriverError{status};
}

// Set while a thread calls the driver for cubench, so that the call is not taken for the program's.
inline thread_local bool is_own_call = false;
// Set while the modules that a thread loads and unloads are replay's.
inline thread_local bool is_replaying = false;

}  // namespace cubench::tracer

// cuda.h gives most functions a versioned name by a macro, which is expanded on the way here.
#define CUBENCH_NAME_OF(function) #function
// Gives the function's status.
#define CUBENCH_TRY(function, ...)                                           \
  ([&] {                                                                     \
    static const auto found = reinterpret_cast<decltype(&(function))>(       \
        ::cubench::tracer::driver_symbol(CUBENCH_NAME_OF(function)));        \
    return found != nullptr ? found(__VA_ARGS__) : CUDA_ERROR_NOT_SUPPORTED; \
  }())
// Throws a DriverError unless it succeeds.
#define CUBENCH_CALL(function, ...) ::cubench::tracer::check(CUBENCH_TRY(function, __VA_ARGS__))

namespace cubench::tracer {

struct DeviceRange {
  CUdeviceptr address = 0;
  size_t bytes = 0;
};

inline std::optional<DeviceRange> find_variable(CUmodule module, std::string_view name) {
  DeviceRange range;
  const CUresult status =
      CUBENCH_TRY(cuModuleGetGlobal, &range.address, &range.bytes, module, std::string(name).c_str());
  return status == CUDA_SUCCESS ? std::optional(range) : std::nullopt;
}

}  // namespace cubench::tracer
