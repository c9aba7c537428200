// Tells rounding from a wrong result. Values are counted on the device, and the counts are judged on the
// host. The cubench program includes this file too, for what programs copy back.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "terms.hpp"

#if defined(__CUDACC__) || defined(__CUDA__)
#define CUBENCH_ANYWHERE __host__ __device__ inline
#else
#define CUBENCH_ANYWHERE inline
#endif

namespace cubench {

using Count = unsigned long long;  // the type of CUDA's 64-bit atomics

CUBENCH_ANYWHERE Count mix_bits(Count bits) {  // SplitMix64's finaliser
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL;
  return bits ^ (bits >> 31);
}

CUBENCH_ANYWHERE unsigned size_of(Element element) {
  switch (element) {
    case Element::i16:
    case Element::u16:
    case Element::f16:
    case Element::bf16:
      return 2;
    case Element::i32:
    case Element::u32:
    case Element::f32:
      return 4;
    case Element::i64:
    case Element::u64:
    case Element::f64:
      return 8;
    default:
      return 1;
  }
}

CUBENCH_ANYWHERE bool is_real(Element element) {
  return element == Element::f16 || element == Element::bf16 || element == Element::f32 ||
         element == Element::f64;
}

template <class T>
CUBENCH_ANYWHERE double bits_as(Count bits) {
  T value;
  memcpy(&value, &bits, sizeof value);
  return static_cast<double>(value);
}

CUBENCH_ANYWHERE double half_value(Count bits) {
  const int exponent = static_cast<int>(bits >> 10) & 31;
  const auto fraction = static_cast<double>(bits & 1023);
  const double size = exponent == 31  ? (fraction == 0 ? HUGE_VAL : NAN)
                      : exponent == 0 ? ldexp(fraction, -24)
                                      : ldexp(fraction + 1024, exponent - 25);
  return (bits & 0x8000) != 0 ? -size : size;
}

CUBENCH_ANYWHERE double value_of(Element element, Count bits) {
  switch (element) {
    case Element::i8:
      return bits_as<std::int8_t>(bits);
    case Element::i16:
      return bits_as<std::int16_t>(bits);
    case Element::i32:
      return bits_as<std::int32_t>(bits);
    case Element::i64:
      return bits_as<std::int64_t>(bits);
    case Element::f16:
      return half_value(bits);
    case Element::bf16:
      return bits_as<float>(bits << 16);
    case Element::f32:
      return bits_as<float>(bits);
    case Element::f64:
      return bits_as<double>(bits);
    default:
      return static_cast<double>(bits);
  }
}

CUBENCH_ANYWHERE bool is_finite(double value) {
  return fabs(value) < HUGE_VAL;
}

// The geometric mean of some values' sizes. Errors are relative to it at least, because a value that happens
// to lie near zero carries the rounding of its terms.
struct Scale {
  float exponents = 0;
  float values = 0;

  CUBENCH_ANYWHERE void add(double value) {
    if (value == 0 || !is_finite(value)) return;
    exponents += static_cast<float>(ilogb(value)) + 0.5F;
    values += 1;
  }
  [[nodiscard]] CUBENCH_ANYWHERE double typical() const {
    return values > 0 ? exp2(static_cast<double>(exponents / values)) : 0;
  }
};

// How a buffer is read.
struct Reading {
  Element element;
  bool is_guess;  // the buffer is opaque, and may hold integers too
  float tolerance;
};

// What differs in one buffer. Positions are addresses, or offsets.
struct Tally {
  Count written = 0;  // by the baseline
  Count differing = 0;
  Count far = 0;         // beyond rounding
  Count unwritten = 0;   // far, and as they were before the launch
  Count not_finite = 0;  // where the baseline's are finite
  Count checksum = 0;    // 0 if the variant wrote the same values in another order
  Count first = ~0ULL;
  Count last = 0;
  Count first_far = ~0ULL;
  float largest_error = 0;  // of the finite values

  CUBENCH_ANYWHERE void add(const Reading& reading, double scale, Count position, Count before, Count wanted,
                            Count got) {
    written += wanted != before ? 1 : 0;
    if (wanted == got) return;
    ++differing;
    checksum += mix_bits(wanted) - mix_bits(got);
    first = position < first ? position : first;
    last = position > last ? position : last;
    if (is_near(reading, scale, wanted, got)) return;
    ++far;
    unwritten += got == before ? 1 : 0;
    first_far = position < first_far ? position : first_far;
  }

 private:
  CUBENCH_ANYWHERE bool is_near(const Reading& reading, double scale, Count wanted, Count got) {
    // Small integers and pointers, read as reals, have no exponent.
    const unsigned fraction_bits = reading.element == Element::f64 ? 52 : 23;
    const bool are_integers =
        reading.is_guess && size_of(reading.element) >= 4 && ((wanted | got) >> fraction_bits) == 0;
    const Element element = are_integers ? Element::u64 : reading.element;
    const double a = value_of(element, wanted);
    const double b = value_of(element, got);
    if (!is_finite(a) || !is_finite(b)) {
      not_finite += is_finite(a) ? 1 : 0;
      return a != a && b != b;  // NOLINT(misc-redundant-expression): both are NaN
    }
    const double gap = fabs(a - b);
    if (gap == 0) return is_real(element);  // zeros of either sign, or integers beyond a double's digits
    const double error = gap / fmax(fmax(fabs(a), fabs(b)), are_integers ? 0 : scale);
    largest_error = fmaxf(largest_error, static_cast<float>(error));
    return error <= fmaxf(tolerance_of(element), reading.tolerance) || gap <= least_gap(element);
  }

  // Far above one rounding, since errors add up; a double may have been computed in floats.
  static CUBENCH_ANYWHERE float tolerance_of(Element element) {
    return element == Element::bf16 ? 5e-2F : element == Element::f16 ? 2e-2F : 1e-3F;
  }
  // What is left of terms near 1 that cancel; for an integer, one step.
  static CUBENCH_ANYWHERE double least_gap(Element element) {
    return !is_real(element) ? 1 : element == Element::f64 ? 1e-13 : 1e-6;
  }
};

// The ways to read a buffer. The one that makes it agree best counts.
inline std::vector<Reading> readings_of(Element element, const Leeway& leeway) {
  if (element != Element::opaque) return {{element, false, leeway.tolerance}};
  std::vector<Reading> readings;
  for (const auto& [guess, is_used] : {std::pair{Element::f32, leeway.f32},
                                       {Element::f64, leeway.f64},
                                       {Element::f16, leeway.f16},
                                       {Element::bf16, leeway.bf16},
                                       {Element::i32, !leeway.f32}}) {
    if (is_used) readings.push_back({guess, true, leeway.tolerance});
  }
  return readings;
}

struct Judgement {
  Agreement agreement = Agreement::identical;
  Flaw flaw = Flaw::none;
};

// The values that a share is taken of. A buffer may be a small part of a pool, and a launch that repeats the
// last one changes none of it; so neither its size nor what was written will do alone.
inline Count extent_of(const Tally& tally, Element element, Count buffer_bytes) {
  constexpr Count kLeast = 1024;
  const Count span = tally.differing > 0 ? ((tally.last - tally.first) / size_of(element)) + 1 : 0;
  return std::max({tally.written, span, std::min(buffer_bytes / size_of(element), kLeast), Count{1}});
}

// Rounding can tip a comparison, and so flip a label or end a loop a step sooner. That hits few values.
inline bool are_flips(const Tally& tally, Element element, Count extent) {
  constexpr double kMostIntegers = 0.02;
  constexpr double kMostAmidRounding = 0.01;
  constexpr double kMostAlone = 0.001;
  const bool is_amid_rounding = tally.differing - tally.far >= 4 * tally.far;
  const double most = !is_real(element) ? kMostIntegers : is_amid_rounding ? kMostAmidRounding : kMostAlone;
  return static_cast<double>(tally.far) <= most * static_cast<double>(extent);
}

inline Judgement judge(const Tally& tally, Element element, Count extent, const Leeway& leeway) {
  if (tally.differing == 0) return {};
  if (leeway.atomics && tally.checksum == 0) return {Agreement::unstable};
  if (tally.not_finite > 0) return {Agreement::wrong, Flaw::not_finite};
  // A flipped label may happen to keep its old value, but hardly four in a row.
  const Count fewest_unwritten = is_real(element) || !leeway.rounds() ? 1 : 4;
  if (tally.unwritten == tally.far && tally.unwritten >= fewest_unwritten)
    return {Agreement::wrong, Flaw::unwritten};
  // Rounding moves most bins of a small histogram by a step, but not most pixels of an image.
  constexpr Count kLargestHistogram = 4096;
  const bool is_shifted = !is_real(element) && extent > kLargestHistogram && tally.differing > extent / 4;
  if (!leeway.rounds() || is_shifted || !are_flips(tally, element, extent))
    return {Agreement::wrong, Flaw::gross};
  return {Agreement::close};
}

}  // namespace cubench
