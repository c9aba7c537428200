// cubench compiles this to see whether a toolchain works, and reads the constants from its PTX.
#include <cuda_runtime.h>

#include <cstddef>

#if __has_include(<cub/version.cuh>)
#include <cub/version.cuh>
__device__ int cub_version = CUB_VERSION;
#endif
#ifdef _GLIBCXX_RELEASE
__device__ int libstdcxx_version = _GLIBCXX_RELEASE;
#endif
#ifdef _LIBCPP_VERSION
__device__ int libcxx_version = _LIBCPP_VERSION;
#endif
__device__ int runtime_version = CUDART_VERSION;

__global__ void root(float* value) {
  *value = sqrtf(*value);
}
