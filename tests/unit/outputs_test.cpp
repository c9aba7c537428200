// Telling rounding from wrong results: in a kernel's buffers, and in what programs copy back.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <bit>
#include <random>
#include <replay/values.hpp>

#include "answers/copies.hpp"
#include "inspect/ptx_features.hpp"
#include "inspect/signature.hpp"

namespace cubench {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr Leeway kFloats{.f32 = true};
constexpr size_t kValues = 20'000;

template <class T>
Count bits_of(T value) {
  Count bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

// Of a buffer that held zeros before the launch.
template <class T>
Judgement judged(const std::vector<T>& wanted, const std::vector<T>& got, Element element,
                 const Leeway& leeway = kFloats) {
  Scale scale;
  for (const T value : wanted) scale.add(static_cast<double>(value));
  Tally tally;
  for (size_t i = 0; i < wanted.size(); ++i)
    tally.add({element, false, leeway.tolerance}, scale.typical(), i * sizeof(T), 0, bits_of(wanted[i]),
              bits_of(got[i]));
  return judge(tally, element, extent_of(tally, element, wanted.size() * sizeof(T)), leeway);
}

std::vector<float> random_floats(unsigned seed, float size = 1) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> draw(-size, size);
  std::vector<float> values(kValues);
  for (float& value : values) value = draw(random);
  return values;
}

std::vector<int> labels() {
  std::vector<int> values(kValues);
  for (size_t i = 0; i < values.size(); ++i) values[i] = 1 + static_cast<int>(i * 7 % 64);
  return values;
}

template <class T, class Change>
std::vector<T> changed(std::vector<T> values, size_t every, Change change) {
  for (size_t i = every / 2; i < values.size(); i += every) values[i] = change(values[i]);
  return values;
}

TEST(Outputs, FusingMultiplyAndAddIsCloseAtAnyScale) {
  EXPECT_TRUE(rc::check([](unsigned seed) {
    const float size = std::pow(10.0F, static_cast<float>(*rc::gen::inRange(-6, 9)));
    const std::vector<float> a = random_floats(seed, size);
    const std::vector<float> b = random_floats(seed + 1);
    std::vector<float> fused(2000);
    std::vector<float> apart(fused.size());
    for (size_t i = 0; i < fused.size(); ++i) {
      for (size_t k = i * 10; k < (i + 1) * 10; ++k) {
        fused[i] = std::fma(a[k], b[k], fused[i]);
        const volatile float product = a[k] * b[k];
        apart[i] += product;
      }
    }
    RC_ASSERT(judged(fused, apart, Element::f32).agreement == Agreement::close);
  }));
}

TEST(Outputs, NamesWhatIsWrong) {
  const std::vector<float> right = random_floats(1);
  const auto flaw = [&](size_t every, float (*change)(float)) {
    return judged(right, changed(right, every, change), Element::f32).flaw;
  };
  EXPECT_EQ(judged(right, right, Element::f32).agreement, Agreement::identical);
  EXPECT_EQ(flaw(kValues, [](float) { return 0.0F; }), Flaw::unwritten);
  EXPECT_EQ(flaw(kValues, [](float) { return NAN; }), Flaw::not_finite);
  EXPECT_EQ(flaw(kValues, [](float) { return INFINITY; }), Flaw::not_finite);
  EXPECT_EQ(flaw(1, [](float value) { return value * 1.01F; }), Flaw::gross);
  EXPECT_EQ(flaw(256, [](float value) { return -value; }), Flaw::gross);
}

TEST(Outputs, ApproximationsGetTheirTolerance) {
  const std::vector<float> right = random_floats(2);
  const std::vector<float> rough = changed(right, 1, [](float value) { return value * 1.004F; });
  EXPECT_EQ(judged(right, rough, Element::f32).agreement, Agreement::wrong);
  EXPECT_EQ(judged(right, rough, Element::f32, {.f32 = true, .tolerance = 0.02F}).agreement,
            Agreement::close);
}

TEST(Outputs, RoundingMayFlipAFewIntegersButOnlyWhereThereIsAny) {
  const auto flipped = [](size_t every) {
    return changed(labels(), every, [](int label) { return label + 9; });
  };
  EXPECT_EQ(judged(labels(), flipped(500), Element::i32).agreement, Agreement::close);
  EXPECT_EQ(judged(labels(), flipped(10), Element::i32).agreement, Agreement::wrong);
  EXPECT_EQ(judged(labels(), flipped(kValues), Element::i32, {}).agreement, Agreement::wrong);
  EXPECT_EQ(
      judged(labels(), changed(labels(), 1, [](int label) { return label + 1; }), Element::i32).agreement,
      Agreement::wrong);
}

TEST(Outputs, AnotherOrderIsWrongUnlessAtomicsChooseIt) {
  std::vector<int> reversed = labels();
  std::ranges::reverse(reversed);
  EXPECT_EQ(judged(labels(), reversed, Element::i32, {}).agreement, Agreement::wrong);
  EXPECT_EQ(judged(labels(), reversed, Element::i32, {.atomics = true}).agreement, Agreement::unstable);
}

TEST(Outputs, ReadsHalves) {
  EXPECT_EQ(value_of(Element::f16, 0xC100), -2.5);
  EXPECT_EQ(value_of(Element::f16, 1), 0x1p-24);
  EXPECT_EQ(value_of(Element::f16, 0x7C00), INFINITY);
  EXPECT_TRUE(std::isnan(value_of(Element::f16, 0x7E00)));
  EXPECT_EQ(value_of(Element::bf16, 0x4049), 3.140625);
}

TEST(Leeway, ComesFromArithmeticAndNotFromMoves) {
  Leeway leeway;
  add_leeway(
      "ld.global.f32 %f1, [%rd1];\nmov.f64 %fd1, %fd2;\nst.global.f32 [%rd2], %f1;\nadd.s32 %r1, %r1, 1;",
      leeway);
  EXPECT_FALSE(leeway.rounds() || leeway.atomics);
  add_leeway("@%p1 fma.rn.f16x2 %r1, %r2, %r3, %r4;\natom.global.add.u32 %r1, [%rd1], 1;", leeway);
  EXPECT_TRUE(leeway.f16 && leeway.atomics && !leeway.f32 && !leeway.bf16);
}

TEST(Signature, GivesEachPointersValues) {
  using enum ParameterType::Kind;
  EXPECT_THAT(
      parameter_types(
          "void ns::k<A<int, 2>, (bool)1>(float const*, double2* restrict, unsigned long, P<float*, int>, "
          "thrust::complex<float>*, __half2*, uint4*, unsigned char*, int**, int volatile*, float (*) [4], "
          "float)"),
      ElementsAre(ParameterType{pointer, Element::f32, false}, ParameterType{pointer, Element::f64},
                  ParameterType{integer}, ParameterType{other}, ParameterType{pointer, Element::f32},
                  ParameterType{pointer, Element::f16}, ParameterType{pointer}, ParameterType{pointer},
                  ParameterType{pointer}, ParameterType{pointer, Element::i32},
                  ParameterType{pointer, Element::f32}, ParameterType{other}));
  EXPECT_THAT(parameter_types("(anonymous namespace)::k()"), IsEmpty());
  EXPECT_THAT(parameter_types("plain_c_name"), IsEmpty());
}

template <class T>
Downloads copied(const std::vector<T>& values) {
  const size_t bytes = values.size() * sizeof(T);
  return {{0, bytes, std::string(reinterpret_cast<const char*>(values.data()), bytes)}};
}

TEST(Copies, AreJudgedWithoutTheirType) {
  const auto agreement = [](const Downloads& a, const Downloads& b) {
    return compare_downloads(a, b, {.f32 = true, .f64 = true}).at(0).agreement;
  };
  const std::vector<float> right = random_floats(3);
  const std::vector<double> wide(right.begin(), right.end());
  EXPECT_EQ(agreement(copied(right), copied(right)), Agreement::identical);
  EXPECT_EQ(
      agreement(copied(right), copied(changed(right, 1, [](float v) { return std::nextafter(v, 9.0F); }))),
      Agreement::close);
  EXPECT_EQ(agreement(copied(wide), copied(changed(wide, 1, [](double v) { return v * (1 + 1e-9); }))),
            Agreement::close);
  EXPECT_EQ(agreement(copied(right), copied(changed(right, 2, [](float) { return 5.0F; }))),
            Agreement::wrong);
  EXPECT_EQ(agreement(copied(labels()), copied(changed(labels(), 3, [](int v) { return v + 9; }))),
            Agreement::wrong);
  // Partial sums that were cut elsewhere.
  EXPECT_EQ(
      agreement(copied(std::vector{1.0F, 2.0F, 7.0F, 0.0F}), copied(std::vector{3.0F, 7.0F, 0.0F, 0.0F})),
      Agreement::unstable);
}

TEST(Copies, OfOtherSizesOrThatDoNotRepeatAreNotJudged) {
  EXPECT_THAT(compare_downloads(copied(labels()), copied(std::vector{1, 2}), kFloats), IsEmpty());
  const auto after_repeat = [](unsigned seed) {
    std::vector<OutputCheck> checks =
        compare_downloads(copied(random_floats(1)), copied(random_floats(2)), kFloats);
    excuse_unrepeated(copied(random_floats(1)), copied(random_floats(seed)), kFloats, checks);
    return checks.at(0).agreement;
  };
  EXPECT_EQ(after_repeat(1), Agreement::wrong);
  EXPECT_EQ(after_repeat(3), Agreement::unstable);
}

}  // namespace
}  // namespace cubench
