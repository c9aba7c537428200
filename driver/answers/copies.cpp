#include "answers/copies.hpp"

#include <algorithm>
#include <replay/values.hpp>

namespace cubench {
namespace {

std::vector<Count> values_in(const std::string& bytes, Element element) {
  std::vector<Count> values((bytes.size() + size_of(element) - 1) / size_of(element));
  for (size_t i = 0; i < values.size(); ++i)
    bytes.copy(reinterpret_cast<char*>(&values[i]), size_of(element), i * size_of(element));
  return values;
}

bool have_one_sum(const std::vector<Count>& wanted, const std::vector<Count>& got, Element element) {
  constexpr double kRounding = 1e-5;
  double gap = 0;
  double size = 0;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i] == got[i]) continue;
    gap += value_of(element, wanted[i]) - value_of(element, got[i]);
    size += std::abs(value_of(element, wanted[i]));
  }
  return std::abs(gap) <= (is_real(element) ? kRounding * size : 0);
}

OutputCheck compare_as(const Reading& reading, const Download& baseline, const Download& variant,
                       const Leeway& leeway) {
  constexpr size_t kMostValues = 6;
  const std::vector<Count> wanted = values_in(baseline.pieces, reading.element);
  const std::vector<Count> got = values_in(variant.pieces, reading.element);
  Scale scale;
  for (const Count bits : wanted) scale.add(value_of(reading.element, bits));
  const double typical = scale.typical();
  OutputCheck check{
      .changed_memory = true, .copy = baseline.number, .element = reading.element, .is_guess = true};
  Tally tally;
  for (size_t i = 0; i < wanted.size(); ++i) {
    const Count far = tally.far;
    tally.add(reading, typical, i * size_of(reading.element), ~got[i], wanted[i], got[i]);
    if (tally.far > far && check.first_values.size() < kMostValues)
      check.first_values.push_back({i, wanted[i], got[i]});
  }
  const Judgement judgement = judge(tally, reading.element, wanted.size(), leeway);
  const bool is_rearranged =
      judgement.agreement == Agreement::wrong && have_one_sum(wanted, got, reading.element);
  check.agreement = is_rearranged ? Agreement::unstable : judgement.agreement;
  check.flaw = is_rearranged ? Flaw::none : judgement.flaw;
  check.largest_error = tally.largest_error;
  check.differing_share = static_cast<double>(tally.differing) / static_cast<double>(wanted.size());
  return check;
}

OutputCheck compare_download(const Download& baseline, const Download& variant, const Leeway& leeway) {
  if (baseline.pieces == variant.pieces) return {.changed_memory = true, .copy = baseline.number};
  std::optional<OutputCheck> best;
  for (const Reading& reading : readings_of(Element::opaque, leeway)) {
    const OutputCheck check = compare_as(reading, baseline, variant, leeway);
    if (!best || best->is_worse_than(check)) best = check;
  }
  return *best;
}

}  // namespace

std::vector<OutputCheck> compare_downloads(const Downloads& baseline, const Downloads& variant,
                                           const Leeway& leeway) {
  const auto is_alike = [](const Download& a, const Download& b) {
    return a.number == b.number && a.bytes == b.bytes;
  };
  std::vector<OutputCheck> checks;
  if (!std::ranges::equal(baseline, variant, is_alike)) return checks;
  for (size_t i = 0; i < baseline.size(); ++i) {
    if (!baseline[i].pieces.empty() && baseline[i].pieces.size() == variant[i].pieces.size())
      checks.push_back(compare_download(baseline[i], variant[i], leeway));
  }
  return checks;
}

void excuse_unrepeated(const Downloads& first, const Downloads& second, const Leeway& leeway,
                       std::vector<OutputCheck>& checks) {
  const std::vector<OutputCheck> repeats = compare_downloads(first, second, leeway);
  for (OutputCheck& check : checks) {
    const auto repeat = std::ranges::find(repeats, check.copy, &OutputCheck::copy);
    const bool is_repeated =
        repeat != repeats.end() && repeat->agreement <= Agreement::close && repeat->first_values.empty();
    if (check.agreement != Agreement::wrong || is_repeated) continue;
    check.agreement = Agreement::unstable;
    check.flaw = Flaw::none;
  }
}

}  // namespace cubench
