// A warp's 16x8x8 matrix product on the tensor cores, C += A B.
//
// With g = lane / 4 and t = lane % 4, a lane holds
//   A (16x8): (g, t), (g + 8, t), (g, t + 4), (g + 8, t + 4)
//   B (8x8):  (t, g), (t + 4, g)
//   C (16x8): (g, 2t), (g, 2t + 1), (g + 8, 2t), (g + 8, 2t + 1)
//
// A format says how values become operands. sm_75 has tensor cores only for f16, and does the other formats
// with shuffles and FMAs.
#pragma once

#include "async_copy.cuh"

namespace mma {

constexpr int kM = 16;
constexpr int kN = 8;
constexpr int kK = 8;

// Padding for rows in shared memory whose length is a multiple of kK: with it, load_a and load_two_b meet no
// bank conflict in either type.
constexpr int kRowPadding = 4;

template <class ValueType, class SumType>
struct Format {
  using Value = ValueType;
  using Sum = SumType;
};

struct F64 : Format<double, double> {};

// A float is split into high + low, where high is its nearest TF32 number. Three TF32 products leave out only
// low x low, which is at most 2^-22 of the whole.
struct F32 : Format<float, float> {};

// The same split in two products: high x high in TF32, and both corrections in one bf16 product of twice the
// depth. A term can be out by 2^-18, which is within float's own error bound for sums of 64 terms or more.
struct F32Long : Format<float, float> {};

// A value is two neighbouring f16 numbers of a row, so the product is 16 deep.
struct F16Pairs : Format<unsigned, float> {};

// kCount values of a lane, in the form that the product takes.
template <class F, int kCount>
struct Fragment {
  typename F::Value value[kCount];

  __device__ __forceinline__ void set(int i, typename F::Value x) { value[i] = x; }
};

template <class F, int kCount>
  requires std::is_same_v<typename F::Value, float>
struct Fragment<F, kCount> {
  unsigned high[kCount];
  unsigned rest[kCount];

  __device__ __forceinline__ void set(int i, float x) {
    constexpr unsigned kDropped = (1U << 13) - 1;  // TF32 has 13 bits fewer than float
    high[i] = (__float_as_uint(x) + (kDropped / 2) + 1) & ~kDropped;
    const float low = x - __uint_as_float(high[i]);
    rest[i] = __float_as_uint(low);
#if __CUDA_ARCH__ >= 800
    if constexpr (std::is_same_v<F, F32Long>) {  // A holds (x, low) and B holds (low, high)
      const bool is_a = kCount == 4;
      asm("cvt.rn.bf16x2.f32 %0, %1, %2;"
          : "=r"(rest[i])
          : "f"(is_a ? x : low), "f"(is_a ? low : __uint_as_float(high[i])));
    }
#endif
  }
};

template <class F>
using A = Fragment<F, 4>;
template <class F>
using B = Fragment<F, 2>;

// Four 8x4 matrices of 32-bit values from shared memory. A lane names one row, and gets (g, t) of each.
template <class Value>
__device__ __forceinline__ Pack<Value, 4> load_matrices(const Value* row) {
  uint4 bits;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(bits.x), "=r"(bits.y), "=r"(bits.z), "=r"(bits.w)
               : "r"(shared_address(row))
               : "memory");
  return load_pack<Pack<Value, 4>>(&bits);
}

// From shared memory, where `tile` is A's first value and rows are `stride` apart.
template <class F>
__device__ __forceinline__ A<F> load_a(const typename F::Value* tile, int stride, int lane) {
  A<F> a;
  if constexpr (sizeof(*tile) == 4) {
    const auto values = load_matrices(tile + (lane % 16 * stride) + (lane / 16 * 4));
#pragma unroll
    for (int i = 0; i < 4; ++i) a.set(i, values.at[i]);
  } else {
    const auto* own = tile + (lane / 4 * stride) + (lane % 4);
#pragma unroll
    for (int i = 0; i < 4; ++i) a.set(i, own[(i % 2 * 8 * stride) + (i / 2 * 4)]);
  }
  return a;
}

// Two B side by side, from 16 rows of their transpose.
template <class F>
__device__ __forceinline__ void load_two_b(B<F> (&b)[2], const typename F::Value* tile, int stride,
                                           int lane) {
  if constexpr (sizeof(*tile) == 4) {
    const auto values = load_matrices(tile + (((lane / 16 * 8) + (lane % 8)) * stride) + (lane / 8 % 2 * 4));
#pragma unroll
    for (int i = 0; i < 4; ++i) b[i / 2].set(i % 2, values.at[i]);
  } else {
    const auto* own = tile + (lane / 4 * stride) + (lane % 4);
#pragma unroll
    for (int i = 0; i < 4; ++i) b[i / 2].set(i % 2, own[(i / 2 * 8 * stride) + (i % 2 * 4)]);
  }
}

template <class T>
__device__ __forceinline__ void multiply_by_shuffles(T (&c)[4], const T (&a)[4], const T (&b)[2]) {
  const int g = threadIdx.x % kWarp / 4;
  const int t = threadIdx.x % 4;
#pragma unroll 1
  for (int owner = 0; owner < 4; ++owner) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const T upper = __shfl_sync(kAllLanes, a[2 * half], (4 * g) + owner);
      const T lower = __shfl_sync(kAllLanes, a[(2 * half) + 1], (4 * g) + owner);
      const T left = __shfl_sync(kAllLanes, b[half], (8 * t) + owner);
      const T right = __shfl_sync(kAllLanes, b[half], (8 * t) + 4 + owner);
      c[0] += upper * left;
      c[1] += upper * right;
      c[2] += lower * left;
      c[3] += lower * right;
    }
  }
}

__device__ __forceinline__ void multiply(double (&c)[4], const A<F64>& a, const B<F64>& b) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
      : "d"(a.value[0]), "d"(a.value[1]), "d"(a.value[2]), "d"(a.value[3]), "d"(b.value[0]), "d"(b.value[1]));
#elif __CUDA_ARCH__ >= 800
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(c[i % 2 * 2]), "+d"(c[(i % 2 * 2) + 1])
        : "d"(a.value[i]), "d"(b.value[i / 2]));
  }
#else
  multiply_by_shuffles(c, a.value, b.value);
#endif
}

// The instructions with four 32-bit registers of A, two of B and float sums differ only in name.
#define CUBENCH_MMA(shape, type, c, a, b)                                    \
  asm("mma.sync.aligned." shape ".row.col.f32." type "." type                \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"((c)[0]), "+f"((c)[1]), "+f"((c)[2]), "+f"((c)[3])               \
      : "r"((a)[0]), "r"((a)[1]), "r"((a)[2]), "r"((a)[3]), "r"((b)[0]), "r"((b)[1]))

template <class F>
  requires std::is_same_v<typename F::Value, float>
__device__ __forceinline__ void multiply(float (&c)[4], const A<F>& a, const B<F>& b) {
#if __CUDA_ARCH__ >= 800
  if constexpr (std::is_same_v<F, F32Long>) {
    CUBENCH_MMA("m16n8k16", "bf16", c, a.rest, b.rest);
  } else {
    CUBENCH_MMA("m16n8k8", "tf32", c, a.rest, b.high);
    CUBENCH_MMA("m16n8k8", "tf32", c, a.high, b.rest);
  }
  CUBENCH_MMA("m16n8k8", "tf32", c, a.high, b.high);
#else
  const auto whole = [](const auto& f, int i) {
    return __uint_as_float(f.high[i]) + __uint_as_float(f.rest[i]);
  };
  multiply_by_shuffles(c, {whole(a, 0), whole(a, 1), whole(a, 2), whole(a, 3)}, {whole(b, 0), whole(b, 1)});
#endif
}

__device__ __forceinline__ void multiply(float (&c)[4], const A<F16Pairs>& a, const B<F16Pairs>& b) {
#if __CUDA_ARCH__ >= 800
  CUBENCH_MMA("m16n8k16", "f16", c, a.value, b.value);
#else
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a.value[2 * half]), "r"(a.value[(2 * half) + 1]), "r"(b.value[half]));
  }
#endif
}

#undef CUBENCH_MMA

}  // namespace mma
