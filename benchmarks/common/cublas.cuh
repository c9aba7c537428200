// cuBLAS's matrix product, loaded on demand. Without its header or its library, the case is skipped.
#pragma once

#include <memory>

#include "launch.cuh"

#if __has_include(<cublas_v2.h>)
#include <cublas_v2.h>

class Cublas {
 public:
  Cublas() {
    cublasHandle_t handle = nullptr;
    auto* destroy = load<decltype(cublasDestroy_v2)>("cublasDestroy_v2");
    check(load<decltype(cublasCreate_v2)>("cublasCreate_v2")(&handle), "cublasCreate");
    handle_.reset(handle, destroy);
  }

  // c (m x n) = scale * a (m x k) * transpose of b (n x k), all row-major. Sums have the precision of Out; an
  // input of two bytes is taken as f16.
  template <class In, class Out>
  void multiply(const In* a, const In* b, Out* c, int m, int n, int k, Out scale, cudaStream_t stream) const {
    const Out zero = 0;
    check(set_stream_(handle_.get(), stream), "cublasSetStream");
    check(gemm_(handle_.get(), CUBLAS_OP_T, CUBLAS_OP_N, n, m, k, &scale, b, kType<In>, k, a, kType<In>, k,
                &zero, c, kType<Out>, n, sizeof(Out) == 8 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                CUBLAS_GEMM_DEFAULT),
          "cublasGemmEx");
  }

 private:
  // Spelt out, because the header overloads the name.
  using Gemm = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                              const void*, const void*, cudaDataType, int, const void*, cudaDataType, int,
                              const void*, void*, cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t);

  template <class T>
  static constexpr cudaDataType kType =
      sizeof(T) == 8 ? CUDA_R_64F : (sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_16F);

  template <class Function>
  static Function* load(const char* name) {
    const std::string library = std::string("libcublas.so.").append(std::to_string(CUBLAS_VER_MAJOR));
    return cubench::Case::symbol<Function>(library.c_str(), name);
  }

  static void check(cublasStatus_t status, const std::string& call) {
    if (status != CUBLAS_STATUS_SUCCESS) cubench::Case::fail(call + " gave status " + std::to_string(status));
  }

  decltype(cublasSetStream_v2)* set_stream_ = load<decltype(cublasSetStream_v2)>("cublasSetStream_v2");
  Gemm* gemm_ = load<Gemm>("cublasGemmEx");
  std::shared_ptr<cublasContext> handle_;
};

#else

class Cublas {
 public:
  Cublas() { missing(); }

  template <class... Arguments>
  void multiply(Arguments... /*arguments*/) const {
    missing();
  }

 private:
  static void missing() { cubench::Case::skip("the toolkit that built this program has no cublas_v2.h"); }
};

#endif
