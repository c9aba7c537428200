#include "inspect/signature.hpp"

#include <map>
#include <replay/values.hpp>

#include "base/pattern.hpp"

namespace cubench {
namespace {

// The text between the last pair of parentheses, cut at the commas that no bracket encloses.
Strings parameter_texts(const std::string& name) {
  if (!name.ends_with(')')) return {};
  Strings texts(1);
  int depth = 0;
  for (size_t at = name.size() - 1; at-- > 0;) {
    const char c = name[at];
    depth += contains(")>]}", {&c, 1}) ? 1 : contains("(<[{", {&c, 1}) ? -1 : 0;
    if (depth < 0) return texts.size() == 1 && texts[0].empty() ? Strings{} : texts;
    if (depth == 0 && c == ',') {
      texts.emplace(texts.begin());
    } else {
      texts[0].insert(0, 1, c);
    }
  }
  return {};
}

// Vectors and complex numbers are read as their parts. Plain bytes may stand for anything.
Element element_named(const std::string& type) {
  using enum Element;
  static const Pattern wrapper(R"(\A(?:[\w:]*complex<(.*)>|(.*?)[1-4]?(?:_\d+a)?)\z)");
  static const std::map<std::string, Element, std::less<>> elements{{"float", f32},
                                                                    {"double", f64},
                                                                    {"__half", f16},
                                                                    {"c10::Half", f16},
                                                                    {"__nv_bfloat16", bf16},
                                                                    {"c10::BFloat16", bf16},
                                                                    {"signed char", i8},
                                                                    {"bool", u8},
                                                                    {"uchar", u8},
                                                                    {"short", i16},
                                                                    {"unsigned short", u16},
                                                                    {"ushort", u16},
                                                                    {"int", i32},
                                                                    {"unsigned int", u32},
                                                                    {"long", i64},
                                                                    {"long long", i64},
                                                                    {"unsigned long", u64},
                                                                    {"unsigned long long", u64}};
  const std::optional<Strings> match = wrapper.find(type);
  const auto found = elements.find(match ? (*match)[1] + (*match)[2] : type);
  // Vectors of integers are how kernels move any type 16 bytes at a time.
  const bool is_wide_carrier = found != elements.end() && !is_real(found->second) && found->first != type &&
                               size_of(found->second) >= 4;
  return found == elements.end() || is_wide_carrier ? opaque : found->second;
}

ParameterType type_of(const std::string& text) {
  static const Pattern qualifier(R"(\s*\b(?:const|volatile|restrict|__restrict)\b)");
  static const Pattern pointer(R"(\A(.*?)\s*(?:\*|\(\*\)\s*(?:\[\d+\])+)\z)");
  static const Pattern to_constant(R"(\bconst\s*(?:volatile\s*)?\(?\*[^*<>]*\z)");
  static const Pattern integer(R"(\A(?:(?:un)?signed |long )*(?:char|short|int|long|bool)\z)");
  const std::string bare(trim(qualifier.replace(text, "")));
  if (const std::optional<Strings> match = pointer.find(bare))
    return {ParameterType::Kind::pointer, element_named((*match)[1]), !to_constant.found_in(text)};
  return {integer.found_in(bare) ? ParameterType::Kind::integer : ParameterType::Kind::other};
}

}  // namespace

std::vector<ParameterType> parameter_types(const std::string& name) {
  std::vector<ParameterType> types;
  for (const std::string& text : parameter_texts(name)) types.push_back(type_of(text));
  return types;
}

}  // namespace cubench
