// What nvcc accepts and clang lacks, so that CUDA code written for nvcc compiles under clang unchanged:
//
//   clang++ -x cuda -include nvcc_dialect.h ...
//
// The file stands alone, needs C++11, and is empty to any other compiler or language.
//
// Functions are templates, even those with nothing to vary (`template <class = void>`). An ordinary function
// beats a template in a tie, so a definition of the program's own, or of a newer clang, is chosen over the
// one here and does not clash with it.
#pragma once

#if defined(__clang__) && defined(__CUDA__)
#pragma clang system_header

// ---- Macros and implicit headers ----

// nvcc gives this a value, so `#if __CUDACC__` works. clang defines it as nothing.
#undef __CUDACC__
#define __CUDACC__ 1

// Cooperative groups offers this_cluster() only to nvcc, unless told that the intrinsics exist. clang has
// them.
#ifndef _CG_CLUSTER_INTRINSICS_AVAILABLE
#define _CG_CLUSTER_INTRINSICS_AVAILABLE
#endif

// clang accepts __cluster_dims__ and leaves it out of the PTX, so the kernel would run without its clusters.
#if __clang_major__ <= 22
#undef __cluster_dims__
#define __cluster_dims__(...) _Pragma("GCC error \"clang ignores __cluster_dims__\"")
#endif

// nvcc includes these in every source. <math.h> brings unqualified isnan, isinf, isfinite and signbit.
#include <math.h>
#include <time.h>

// ---- Errors that are at most warnings under nvcc ----

#pragma clang diagnostic warning "-Waddress-of-temporary"
#pragma clang diagnostic warning "-Wc++11-narrowing"
#pragma clang diagnostic warning "-Winvalid-constexpr"
#pragma clang diagnostic warning "-Wregister"
#pragma clang diagnostic warning "-Wreserved-user-defined-literal"
#if __has_warning("-Wenum-constexpr-conversion")
#pragma clang diagnostic warning "-Wenum-constexpr-conversion"
#endif
#if __has_warning("-Wmissing-template-arg-list-after-template-kw")
#pragma clang diagnostic warning "-Wmissing-template-arg-list-after-template-kw"
#endif
#if __has_warning("-Wreturn-mismatch")
#pragma clang diagnostic warning "-Wreturn-mismatch"
#endif

// ---- Helpers ----

// Macros named DIALECT_* are undefined again at the end of the file.
#define DIALECT_INLINE __device__ inline __attribute__((always_inline))
#define DIALECT_DEVICE    \
  template <class = void> \
  DIALECT_INLINE
#define DIALECT_HOST      \
  template <class = void> \
  __host__ inline

namespace nvcc_dialect {

template <bool Condition, class Type>
struct EnableIf {};
template <class Type>
struct EnableIf<true, Type> {
  using type = Type;
};

// The type without const or volatile. A parameter of this type takes no part in deduction.
template <class Type>
using Plain = typename EnableIf<true, __remove_cv(Type)>::type;

template <class To, class From>
DIALECT_INLINE To same_bits(const From& from) {
  return __builtin_bit_cast(To, from);
}

}  // namespace nvcc_dialect

// ---- Host functions that clang has for the device only ----

// min and max take mixed signs, which compare as unsigned, and mixed precisions. A NaN loses to a number.
// They are constexpr because they displace std::min and std::max after `using namespace std`.
#define DIALECT_INTEGER_MIN_MAX(min_name, max_name, Result, Left, Right) \
  DIALECT_HOST constexpr Result min_name(Left left, Right right) {       \
    return left < right ? left : right;                                  \
  }                                                                      \
  DIALECT_HOST constexpr Result max_name(Left left, Right right) {       \
    return left > right ? left : right;                                  \
  }
#define DIALECT_EITHER_SIGN_MIN_MAX(Signed, Unsigned)           \
  DIALECT_INTEGER_MIN_MAX(min, max, Signed, Signed, Signed)     \
  DIALECT_INTEGER_MIN_MAX(min, max, Unsigned, Signed, Unsigned) \
  DIALECT_INTEGER_MIN_MAX(min, max, Unsigned, Unsigned, Signed) \
  DIALECT_INTEGER_MIN_MAX(min, max, Unsigned, Unsigned, Unsigned)
#define DIALECT_FLOAT_MIN_MAX(suffix, Result, Left, Right)    \
  DIALECT_HOST constexpr Result min(Left left, Right right) { \
    return __builtin_fmin##suffix(left, right);               \
  }                                                           \
  DIALECT_HOST constexpr Result max(Left left, Right right) { \
    return __builtin_fmax##suffix(left, right);               \
  }

DIALECT_EITHER_SIGN_MIN_MAX(int, unsigned);
DIALECT_EITHER_SIGN_MIN_MAX(long, unsigned long);
DIALECT_EITHER_SIGN_MIN_MAX(long long, unsigned long long);
DIALECT_INTEGER_MIN_MAX(umin, umax, unsigned, unsigned, unsigned);
DIALECT_INTEGER_MIN_MAX(llmin, llmax, long long, long long, long long);
DIALECT_INTEGER_MIN_MAX(ullmin, ullmax, unsigned long long, unsigned long long, unsigned long long);
DIALECT_FLOAT_MIN_MAX(f, float, float, float);
DIALECT_FLOAT_MIN_MAX(, double, float, double);
DIALECT_FLOAT_MIN_MAX(, double, double, float);
DIALECT_FLOAT_MIN_MAX(, double, double, double);

// nvcc overloads these for float, where the C library has only double.
DIALECT_HOST float erfinv(float x) {
  return erfinvf(x);
}
DIALECT_HOST float exp10(float x) {
  return exp10f(x);
}
DIALECT_HOST float j0(float x) {
  return j0f(x);
}
DIALECT_HOST float j1(float x) {
  return j1f(x);
}
DIALECT_HOST float jn(int order, float x) {
  return jnf(order, x);
}
DIALECT_HOST float y0(float x) {
  return y0f(x);
}
DIALECT_HOST float y1(float x) {
  return y1f(x);
}
DIALECT_HOST float yn(int order, float x) {
  return ynf(order, x);
}
DIALECT_HOST void sincos(float x, float* sine, float* cosine) {
  sincosf(x, sine, cosine);
}

DIALECT_HOST unsigned short __nv_bswap16(unsigned short x) {
  return __builtin_bswap16(x);
}
DIALECT_HOST unsigned __nv_bswap32(unsigned x) {
  return __builtin_bswap32(x);
}
DIALECT_HOST unsigned long long __nv_bswap64(unsigned long long x) {
  return __builtin_bswap64(x);
}

// ---- Loads and stores with a cache operator: __ldcg, __stcs and their kin ----

// Each macro defines one overload. `ptx` is the instruction, `Register` the C++ type of the register that
// holds one element, and `letter` that register's asm constraint. clobber is "memory" or nothing.
#define DIALECT_LOAD1(name, ptx, Type, Register, letter, qualifier, clobber)  \
  DIALECT_DEVICE Type name(const Type* address) {                             \
    Register x;                                                               \
    asm qualifier(ptx " %0, [%1];" : "=" letter(x) : "l"(address) : clobber); \
    return static_cast<Type>(x);                                              \
  }
#define DIALECT_LOAD2(name, ptx, Type, Register, letter, qualifier, clobber)                      \
  DIALECT_DEVICE Type name(const Type* address) {                                                 \
    Register x, y;                                                                                \
    asm qualifier(ptx " {%0,%1}, [%2];" : "=" letter(x), "=" letter(y) : "l"(address) : clobber); \
    return make_##Type(x, y);                                                                     \
  }
#define DIALECT_LOAD4(name, ptx, Type, Register, letter, qualifier, clobber)   \
  DIALECT_DEVICE Type name(const Type* address) {                              \
    Register x, y, z, w;                                                       \
    asm qualifier(ptx " {%0,%1,%2,%3}, [%4];"                                  \
                  : "=" letter(x), "=" letter(y), "=" letter(z), "=" letter(w) \
                  : "l"(address)                                               \
                  : clobber);                                                  \
    return make_##Type(x, y, z, w);                                            \
  }
#define DIALECT_STORE1(name, ptx, Type, Register, letter, qualifier, clobber) \
  DIALECT_DEVICE void name(Type* address, Type value) {                       \
    const Register x = value;                                                 \
    asm qualifier(ptx " [%0], %1;" : : "l"(address), letter(x) : clobber);    \
  }
#define DIALECT_STORE2(name, ptx, Type, Register, letter, qualifier, clobber)              \
  DIALECT_DEVICE void name(Type* address, Type value) {                                    \
    const Register x = value.x, y = value.y;                                               \
    asm qualifier(ptx " [%0], {%1,%2};" : : "l"(address), letter(x), letter(y) : clobber); \
  }
#define DIALECT_STORE4(name, ptx, Type, Register, letter, qualifier, clobber) \
  DIALECT_DEVICE void name(Type* address, Type value) {                       \
    const Register x = value.x, y = value.y, z = value.z, w = value.w;        \
    asm qualifier(ptx " [%0], {%1,%2,%3,%4};"                                 \
                  :                                                           \
                  : "l"(address), letter(x), letter(y), letter(z), letter(w)  \
                  : clobber);                                                 \
  }

// Every type that nvcc has an overload for. `kind` is DIALECT_LOAD or DIALECT_STORE.
#define DIALECT_CACHED(kind, name, ptx, ...)                                           \
  kind##1(name, ptx ".s8", char, int, "r", __VA_ARGS__);                               \
  kind##1(name, ptx ".s8", signed char, int, "r", __VA_ARGS__);                        \
  kind##1(name, ptx ".s16", short, short, "h", __VA_ARGS__);                           \
  kind##1(name, ptx ".s32", int, int, "r", __VA_ARGS__);                               \
  kind##1(name, ptx ".s64", long, long, "l", __VA_ARGS__);                             \
  kind##1(name, ptx ".s64", long long, long long, "l", __VA_ARGS__);                   \
  kind##1(name, ptx ".u8", unsigned char, unsigned, "r", __VA_ARGS__);                 \
  kind##1(name, ptx ".u16", unsigned short, unsigned short, "h", __VA_ARGS__);         \
  kind##1(name, ptx ".u32", unsigned, unsigned, "r", __VA_ARGS__);                     \
  kind##1(name, ptx ".u64", unsigned long, unsigned long, "l", __VA_ARGS__);           \
  kind##1(name, ptx ".u64", unsigned long long, unsigned long long, "l", __VA_ARGS__); \
  kind##1(name, ptx ".f32", float, float, "f", __VA_ARGS__);                           \
  kind##1(name, ptx ".f64", double, double, "d", __VA_ARGS__);                         \
  kind##2(name, ptx ".v2.s8", char2, int, "r", __VA_ARGS__);                           \
  kind##2(name, ptx ".v2.s16", short2, short, "h", __VA_ARGS__);                       \
  kind##2(name, ptx ".v2.s32", int2, int, "r", __VA_ARGS__);                           \
  kind##2(name, ptx ".v2.s64", longlong2, long long, "l", __VA_ARGS__);                \
  kind##2(name, ptx ".v2.u8", uchar2, unsigned, "r", __VA_ARGS__);                     \
  kind##2(name, ptx ".v2.u16", ushort2, unsigned short, "h", __VA_ARGS__);             \
  kind##2(name, ptx ".v2.u32", uint2, unsigned, "r", __VA_ARGS__);                     \
  kind##2(name, ptx ".v2.u64", ulonglong2, unsigned long long, "l", __VA_ARGS__);      \
  kind##2(name, ptx ".v2.f32", float2, float, "f", __VA_ARGS__);                       \
  kind##2(name, ptx ".v2.f64", double2, double, "d", __VA_ARGS__);                     \
  kind##4(name, ptx ".v4.s8", char4, int, "r", __VA_ARGS__);                           \
  kind##4(name, ptx ".v4.s16", short4, short, "h", __VA_ARGS__);                       \
  kind##4(name, ptx ".v4.s32", int4, int, "r", __VA_ARGS__);                           \
  kind##4(name, ptx ".v4.u8", uchar4, unsigned, "r", __VA_ARGS__);                     \
  kind##4(name, ptx ".v4.u16", ushort4, unsigned short, "h", __VA_ARGS__);             \
  kind##4(name, ptx ".v4.u32", uint4, unsigned, "r", __VA_ARGS__);                     \
  kind##4(name, ptx ".v4.f32", float4, float, "f", __VA_ARGS__)

// As under nvcc, the first three are volatile, and the others order the memory accesses around them.
DIALECT_CACHED(DIALECT_LOAD, __ldca, "ld.global.ca", volatile, );
DIALECT_CACHED(DIALECT_LOAD, __ldcg, "ld.global.cg", volatile, );
DIALECT_CACHED(DIALECT_LOAD, __ldcs, "ld.global.cs", volatile, );
DIALECT_CACHED(DIALECT_LOAD, __ldcv, "ld.global.cv", , "memory");
DIALECT_CACHED(DIALECT_LOAD, __ldlu, "ld.global.lu", , "memory");
DIALECT_CACHED(DIALECT_STORE, __stcg, "st.global.cg", , "memory");
DIALECT_CACHED(DIALECT_STORE, __stcs, "st.global.cs", , "memory");
DIALECT_CACHED(DIALECT_STORE, __stwb, "st.global.wb", , "memory");
DIALECT_CACHED(DIALECT_STORE, __stwt, "st.global.wt", , "memory");

// ---- Other device functions ----

DIALECT_DEVICE int __signbit(double x) {
  return __nv_signbitd(x);
}

DIALECT_DEVICE float __tanhf(float x) {
  float result;
  asm("tanh.approx.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

// clang has only the unsigned form, which turns a negative sum into a large positive one.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
DIALECT_DEVICE int __reduce_add_sync(unsigned mask, int value) {
  return static_cast<int>(__reduce_add_sync(mask, static_cast<unsigned>(value)));
}
#endif

// clang declares these and never defines them, so that ptxas rejects a call. They cannot be templates, so
// they are left to any clang newer than those known to lack them.
#if __clang_major__ <= 22
static DIALECT_INLINE double nan(const char* tag) {
  return __nv_nan(reinterpret_cast<const signed char*>(tag));
}
static DIALECT_INLINE float nanf(const char* tag) {
  return __nv_nanf(reinterpret_cast<const signed char*>(tag));
}
extern "C" {
DIALECT_INLINE unsigned short __nv_bswap16_impl(unsigned short x) {
  return __builtin_bswap16(x);
}
DIALECT_INLINE unsigned __nv_bswap32_impl(unsigned x) {
  return __builtin_bswap32(x);
}
DIALECT_INLINE unsigned long long __nv_bswap64_impl(unsigned long long x) {
  return __builtin_bswap64(x);
}
DIALECT_INLINE unsigned __nv_isGridConstant_impl(const void* address) {
  unsigned result;
  asm("{ .reg .pred inside; isspacep.param inside, %1; selp.u32 %0, 1, 0, inside; }"
      : "=r"(result)
      : "l"(address));
  return result;
}
}
#endif

// Arithmetic on two floats at once, from sm_100: __fadd2_rn, __fmul2_rz, __ffma2_rd and so on. It follows
// the flag that flushes denormals.
#if __has_builtin(__nvvm_reflect) && (!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 1000)
#define DIALECT_PAIR(value) "l"(nvcc_dialect::same_bits<unsigned long long>(value))
#define DIALECT_PAIR_BODY(ptx, operands, ...)                         \
  unsigned long long result;                                          \
  if (__nvvm_reflect("__CUDA_FTZ")) {                                 \
    asm(ptx ".ftz.f32x2 %0, " operands : "=l"(result) : __VA_ARGS__); \
  } else {                                                            \
    asm(ptx ".f32x2 %0, " operands : "=l"(result) : __VA_ARGS__);     \
  }                                                                   \
  return nvcc_dialect::same_bits<float2>(result)
#define DIALECT_PAIR_ARITHMETIC(suffix, rounding)                                                        \
  DIALECT_DEVICE float2 __fadd2_##suffix(float2 x, float2 y) {                                           \
    DIALECT_PAIR_BODY("add" rounding, "%1, %2;", DIALECT_PAIR(x), DIALECT_PAIR(y));                      \
  }                                                                                                      \
  DIALECT_DEVICE float2 __fmul2_##suffix(float2 x, float2 y) {                                           \
    DIALECT_PAIR_BODY("mul" rounding, "%1, %2;", DIALECT_PAIR(x), DIALECT_PAIR(y));                      \
  }                                                                                                      \
  DIALECT_DEVICE float2 __ffma2_##suffix(float2 x, float2 y, float2 z) {                                 \
    DIALECT_PAIR_BODY("fma" rounding, "%1, %2, %3;", DIALECT_PAIR(x), DIALECT_PAIR(y), DIALECT_PAIR(z)); \
  }
DIALECT_PAIR_ARITHMETIC(rn, ".rn");
DIALECT_PAIR_ARITHMETIC(rz, ".rz");
DIALECT_PAIR_ARITHMETIC(rd, ".rm");
DIALECT_PAIR_ARITHMETIC(ru, ".rp");
#endif

// ---- atomicCAS and atomicExch on 16 bytes, from sm_90 ----

namespace nvcc_dialect {
template <class Type>
using Atomic128 =
    typename EnableIf<sizeof(Type) == 16 && alignof(Type) >= 16 && __is_trivially_copyable(Type), Type>::type;
}  // namespace nvcc_dialect

// Older clangs have no constraint for a 128-bit register, so the values travel as two halves.
#define DIALECT_ATOMIC128(suffix, scope)                                                                     \
  template <class Type>                                                                                      \
  DIALECT_INLINE nvcc_dialect::Atomic128<Type> atomicCAS##suffix(Type* address, Type expected, Type value) { \
    const auto test = nvcc_dialect::same_bits<ulonglong2>(expected);                                         \
    auto bits = nvcc_dialect::same_bits<ulonglong2>(value);                                                  \
    asm volatile(                                                                                            \
        "{ .reg .b128 test, bits; mov.b128 test, {%3,%4}; mov.b128 bits, {%0,%1};\n"                         \
        "atom" scope ".cas.b128 bits, [%2], test, bits; mov.b128 {%0,%1}, bits; }"                           \
        : "+l"(bits.x), "+l"(bits.y)                                                                         \
        : "l"(address), "l"(test.x), "l"(test.y)                                                             \
        : "memory");                                                                                         \
    return nvcc_dialect::same_bits<Type>(bits);                                                              \
  }                                                                                                          \
  template <class Type>                                                                                      \
  DIALECT_INLINE nvcc_dialect::Atomic128<Type> atomicExch##suffix(Type* address, Type value) {               \
    auto bits = nvcc_dialect::same_bits<ulonglong2>(value);                                                  \
    asm volatile(                                                                                            \
        "{ .reg .b128 bits; mov.b128 bits, {%0,%1};\n"                                                       \
        "atom" scope ".exch.b128 bits, [%2], bits; mov.b128 {%0,%1}, bits; }"                                \
        : "+l"(bits.x), "+l"(bits.y)                                                                         \
        : "l"(address)                                                                                       \
        : "memory");                                                                                         \
    return nvcc_dialect::same_bits<Type>(bits);                                                              \
  }
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
DIALECT_ATOMIC128(, "");
DIALECT_ATOMIC128(_block, ".cta");
DIALECT_ATOMIC128(_system, ".sys");
#endif

// ---- The __nv_atomic_* built-ins of CUDA 12.8, on up to 8 bytes, from sm_70 ----

#if CUDA_VERSION >= 12080 && !defined(__NV_ATOMIC_RELAXED) && !__has_builtin(__nv_atomic_load_n)

#define __NV_ATOMIC_RELAXED 0
#define __NV_ATOMIC_CONSUME 1
#define __NV_ATOMIC_ACQUIRE 2
#define __NV_ATOMIC_RELEASE 3
#define __NV_ATOMIC_ACQ_REL 4
#define __NV_ATOMIC_SEQ_CST 5

#define __NV_THREAD_SCOPE_THREAD 0
#define __NV_THREAD_SCOPE_BLOCK 1
#define __NV_THREAD_SCOPE_CLUSTER 2
#define __NV_THREAD_SCOPE_DEVICE 3
#define __NV_THREAD_SCOPE_SYSTEM 4

// PTX spells the order and the scope in the instruction's name. The macros below branch on the variables
// `order` and `scope`, which are constants in every call, so that one instruction is left after inlining.

// nvcc widens thread scope to the block, and cluster scope to the device where there are no clusters.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define DIALECT_CLUSTER ".cluster"
#else
#define DIALECT_CLUSTER ".gpu"
#endif
#define DIALECT_SCOPED(head, tail, ...)                                                                     \
  if (scope <= __NV_THREAD_SCOPE_BLOCK) asm volatile(head ".cta" tail : __VA_ARGS__ : "memory");            \
  if (scope == __NV_THREAD_SCOPE_CLUSTER) asm volatile(head DIALECT_CLUSTER tail : __VA_ARGS__ : "memory"); \
  if (scope == __NV_THREAD_SCOPE_DEVICE) asm volatile(head ".gpu" tail : __VA_ARGS__ : "memory");           \
  if (scope == __NV_THREAD_SCOPE_SYSTEM) asm volatile(head ".sys" tail : __VA_ARGS__ : "memory")

// Sequential consistency is a fence, and then a load or an atom that acquires, or a relaxed store.
#define DIALECT_FENCE_IF_SEQ_CST()      \
  if (order == __NV_ATOMIC_SEQ_CST) {   \
    DIALECT_SCOPED("fence.sc", ";", :); \
  }
#define DIALECT_ATOM(head, tail, ...)                   \
  DIALECT_FENCE_IF_SEQ_CST();                           \
  if (order == __NV_ATOMIC_RELAXED) {                   \
    DIALECT_SCOPED(head ".relaxed", tail, __VA_ARGS__); \
  } else if (order == __NV_ATOMIC_RELEASE) {            \
    DIALECT_SCOPED(head ".release", tail, __VA_ARGS__); \
  } else if (order == __NV_ATOMIC_ACQ_REL) {            \
    DIALECT_SCOPED(head ".acq_rel", tail, __VA_ARGS__); \
  } else {                                              \
    DIALECT_SCOPED(head ".acquire", tail, __VA_ARGS__); \
  }

namespace nvcc_dialect {

// The unsigned integer of a type's size.
template <size_t Size>
struct UnsignedOfSize {};
template <>
struct UnsignedOfSize<1> {
  using type = unsigned char;
};
template <>
struct UnsignedOfSize<2> {
  using type = unsigned short;
};
template <>
struct UnsignedOfSize<4> {
  using type = unsigned;
};
template <>
struct UnsignedOfSize<8> {
  using type = unsigned long long;
};
template <class Type>
using Bits = typename UnsignedOfSize<sizeof(Type)>::type;

using Address = const volatile void*;

#define DIALECT_LOAD_AND_STORE(Type, ptx, Register, letter)                         \
  DIALECT_DEVICE void load(Address address, Type& result, int order, int scope) {   \
    Register x;                                                                     \
    DIALECT_FENCE_IF_SEQ_CST();                                                     \
    if (order == __NV_ATOMIC_RELAXED) {                                             \
      DIALECT_SCOPED("ld.relaxed", ptx " %0, [%1];", "=" letter(x) : "l"(address)); \
    } else {                                                                        \
      DIALECT_SCOPED("ld.acquire", ptx " %0, [%1];", "=" letter(x) : "l"(address)); \
    }                                                                               \
    result = x;                                                                     \
  }                                                                                 \
  DIALECT_DEVICE void store(Address address, Type value, int order, int scope) {    \
    const Register x = value;                                                       \
    DIALECT_FENCE_IF_SEQ_CST();                                                     \
    if (order == __NV_ATOMIC_RELAXED || order == __NV_ATOMIC_SEQ_CST) {             \
      DIALECT_SCOPED("st.relaxed", ptx " [%0], %1;", : "l"(address), letter(x));    \
    } else {                                                                        \
      DIALECT_SCOPED("st.release", ptx " [%0], %1;", : "l"(address), letter(x));    \
    }                                                                               \
  }
DIALECT_LOAD_AND_STORE(unsigned char, ".b8", unsigned short, "h");
DIALECT_LOAD_AND_STORE(unsigned short, ".b16", unsigned short, "h");
DIALECT_LOAD_AND_STORE(unsigned, ".b32", unsigned, "r");
DIALECT_LOAD_AND_STORE(unsigned long long, ".b64", unsigned long long, "l");

#define DIALECT_CAS(Type, ptx, letter)                                                                   \
  DIALECT_DEVICE Type atom_cas(Address address, Type expected, Type value, int order, int scope) {       \
    Type old;                                                                                            \
    DIALECT_ATOM("atom.cas", ptx " %0, [%1], %2, %3;", "=" letter(old) : "l"(address), letter(expected), \
                 letter(value));                                                                         \
    return old;                                                                                          \
  }
DIALECT_CAS(unsigned short, ".b16", "h");
DIALECT_CAS(unsigned, ".b32", "r");
DIALECT_CAS(unsigned long long, ".b64", "l");

// One function for each operation: atom_add, atom_min... `Operand` must match exactly, so that a type which
// PTX has no instruction for is an error and is not widened.
#define DIALECT_UPDATE(operation, Type, ptx, letter)                                                       \
  template <class Operand>                                                                                 \
  DIALECT_INLINE typename EnableIf<__is_same(Operand, Type), Type>::type atom_##operation(                 \
      Address address, Operand value, int order, int scope) {                                              \
    Type old;                                                                                              \
    DIALECT_ATOM("atom." #operation, ptx " %0, [%1], %2;", "=" letter(old) : "l"(address), letter(value)); \
    return old;                                                                                            \
  }
#define DIALECT_BITWISE(operation)                  \
  DIALECT_UPDATE(operation, unsigned, ".b32", "r"); \
  DIALECT_UPDATE(operation, unsigned long long, ".b64", "l")
#define DIALECT_INTEGER(operation, signed_64)            \
  DIALECT_UPDATE(operation, int, ".s32", "r");           \
  DIALECT_UPDATE(operation, unsigned, ".u32", "r");      \
  DIALECT_UPDATE(operation, long, signed_64, "l");       \
  DIALECT_UPDATE(operation, long long, signed_64, "l");  \
  DIALECT_UPDATE(operation, unsigned long, ".u64", "l"); \
  DIALECT_UPDATE(operation, unsigned long long, ".u64", "l")
DIALECT_BITWISE(exch);
DIALECT_BITWISE(and);
DIALECT_BITWISE(or);
DIALECT_BITWISE(xor);
DIALECT_INTEGER(min, ".s64");
DIALECT_INTEGER(max, ".s64");
DIALECT_INTEGER(add, ".u64");
DIALECT_UPDATE(add, float, ".f32", "f");
DIALECT_UPDATE(add, double, ".f64", "d");

#define DIALECT_ORDER_AND_SCOPE int order, int scope = __NV_THREAD_SCOPE_SYSTEM

// What programs call. They reach it through the using-directive below, which shows them nothing else.
namespace builtins {

template <class Type>
DIALECT_INLINE Plain<Type> __nv_atomic_load_n(Type* address, DIALECT_ORDER_AND_SCOPE) {
  Bits<Type> bits;
  load(address, bits, order, scope);
  return same_bits<Plain<Type>>(bits);
}

template <class Type>
DIALECT_INLINE void __nv_atomic_store_n(Type* address, Plain<Type> value, DIALECT_ORDER_AND_SCOPE) {
  store(address, same_bits<Bits<Type>>(value), order, scope);
}

template <class Type>
DIALECT_INLINE Plain<Type> __nv_atomic_exchange_n(Type* address, Plain<Type> value, DIALECT_ORDER_AND_SCOPE) {
  return same_bits<Plain<Type>>(atom_exch(address, same_bits<Bits<Type>>(value), order, scope));
}

// nvcc never fails spuriously, and uses whichever of the two orders has the higher number.
template <class Type>
DIALECT_INLINE bool __nv_atomic_compare_exchange_n(Type* address, Plain<Type>* expected, Plain<Type> value,
                                                   bool /*weak*/, int success_order, int failure_order,
                                                   int scope = __NV_THREAD_SCOPE_SYSTEM) {
  const int order = success_order > failure_order ? success_order : failure_order;
  const auto wanted = same_bits<Bits<Type>>(*expected);
  const Bits<Type> old = atom_cas(address, wanted, same_bits<Bits<Type>>(value), order, scope);
  *expected = same_bits<Plain<Type>>(old);
  return old == wanted;
}

// The same four, with values passed by address.
template <class Type>
DIALECT_INLINE void __nv_atomic_load(Type* address, Plain<Type>* result, DIALECT_ORDER_AND_SCOPE) {
  *result = __nv_atomic_load_n(address, order, scope);
}

template <class Type>
DIALECT_INLINE void __nv_atomic_store(Type* address, const Plain<Type>* value, DIALECT_ORDER_AND_SCOPE) {
  __nv_atomic_store_n(address, *value, order, scope);
}

template <class Type>
DIALECT_INLINE void __nv_atomic_exchange(Type* address, const Plain<Type>* value, Plain<Type>* result,
                                         DIALECT_ORDER_AND_SCOPE) {
  *result = __nv_atomic_exchange_n(address, *value, order, scope);
}

template <class Type>
DIALECT_INLINE bool __nv_atomic_compare_exchange(Type* address, Plain<Type>* expected,
                                                 const Plain<Type>* value, bool weak, int success_order,
                                                 int failure_order, int scope = __NV_THREAD_SCOPE_SYSTEM) {
  return __nv_atomic_compare_exchange_n(address, expected, *value, weak, success_order, failure_order, scope);
}

// __nv_atomic_fetch_add returns the old value, and __nv_atomic_add nothing. Likewise for the others.
#define DIALECT_FETCH(operation, atom, operand)                                                            \
  template <class Type>                                                                                    \
  DIALECT_INLINE Plain<Type> __nv_atomic_fetch_##operation(Type* address, Plain<Type> value,               \
                                                           DIALECT_ORDER_AND_SCOPE) {                      \
    return atom(address, operand, order, scope);                                                           \
  }                                                                                                        \
  template <class Type>                                                                                    \
  DIALECT_INLINE void __nv_atomic_##operation(Type* address, Plain<Type> value, DIALECT_ORDER_AND_SCOPE) { \
    atom(address, operand, order, scope);                                                                  \
  }
DIALECT_FETCH(add, atom_add, value);
DIALECT_FETCH(sub, atom_add, 0 - value);
DIALECT_FETCH(min, atom_min, value);
DIALECT_FETCH(max, atom_max, value);
DIALECT_FETCH(and, atom_and, static_cast<Bits<Type>>(value));
DIALECT_FETCH(or, atom_or, static_cast<Bits<Type>>(value));
DIALECT_FETCH(xor, atom_xor, static_cast<Bits<Type>>(value));

// nvcc makes every fence sequentially consistent, except an acquire-release one.
DIALECT_DEVICE void __nv_atomic_thread_fence(DIALECT_ORDER_AND_SCOPE) {
  if (order == __NV_ATOMIC_ACQ_REL) {
    DIALECT_SCOPED("fence.acq_rel", ";", :);
  } else {
    DIALECT_SCOPED("fence.sc", ";", :);
  }
}

}  // namespace builtins
}  // namespace nvcc_dialect

using namespace nvcc_dialect::builtins;

#endif  // __nv_atomic_*

#undef DIALECT_ATOM
#undef DIALECT_ATOMIC128
#undef DIALECT_BITWISE
#undef DIALECT_CACHED
#undef DIALECT_CAS
#undef DIALECT_CLUSTER
#undef DIALECT_DEVICE
#undef DIALECT_EITHER_SIGN_MIN_MAX
#undef DIALECT_FENCE_IF_SEQ_CST
#undef DIALECT_FETCH
#undef DIALECT_FLOAT_MIN_MAX
#undef DIALECT_HOST
#undef DIALECT_INLINE
#undef DIALECT_INTEGER
#undef DIALECT_INTEGER_MIN_MAX
#undef DIALECT_LOAD1
#undef DIALECT_LOAD2
#undef DIALECT_LOAD4
#undef DIALECT_LOAD_AND_STORE
#undef DIALECT_ORDER_AND_SCOPE
#undef DIALECT_PAIR
#undef DIALECT_PAIR_ARITHMETIC
#undef DIALECT_PAIR_BODY
#undef DIALECT_SCOPED
#undef DIALECT_STORE1
#undef DIALECT_STORE2
#undef DIALECT_STORE4
#undef DIALECT_UPDATE

#endif  // clang compiling CUDA
