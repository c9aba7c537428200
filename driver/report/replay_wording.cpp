#include "report/replay_wording.hpp"

#include <replay/values.hpp>

#include "base/format.hpp"

namespace cubench {
namespace {

std::string_view cause_of(Obstacle obstacle) {
  switch (obstacle) {
    case Obstacle::none:
      return "";
    case Obstacle::old_tools:
      return "it takes a driver for CUDA 12.4 or later, and a run built by cubench 0.3 or later";
    case Obstacle::several_gpus:
      return "the program shares memory with another GPU or process";
    case Obstacle::unknown_memory:
      return "it may write memory that cannot be saved, such as a surface";
    case Obstacle::device_heap:
      return "the program allocates memory in device code";
    case Obstacle::device_launch:
      return "its module launches kernels from the device";
    case Obstacle::function_pointer:
      return "it calls through a pointer";
    case Obstacle::waits:
      return "the GPU waits for the host, or for work that comes later";
    case Obstacle::too_large:
      return "what it writes could not all be saved";
    case Obstacle::graph:
      return "its graph has host, conditional or memory nodes, or was changed in a way that replay cannot "
             "follow";
    case Obstacle::no_code:
      return "its machine code was not found, or several kernels have its name";
    case Obstacle::other_interface:
      return "its parameters, variables or launch limits differ between the variants";
    case Obstacle::other_launches:
      return "the variants launch it differently";
    case Obstacle::other_results:
      return "the variants write other results";
    case Obstacle::not_reached:
      return "the baseline could not be held at any of its launches";
    case Obstacle::unlike_program:
      return "alone it takes another time than in the program, as page faults or kernels beside it would "
             "cause";
    case Obstacle::disturbed:
      return "the program failed while its kernels were replayed";
    case Obstacle::faulted:
      return "it faulted there";
    case Obstacle::hung:
      return "it did not end there";
  }
  return "";
}

std::string buffer_text(const OutputCheck& check) {
  std::string name = check.copy >= 0           ? formatted("copy {} to the host", check.copy + 1)
                     : !check.variable.empty() ? check.variable
                     : check.argument >= 0     ? formatted("argument {}", check.argument + 1)
                                               : "memory that no argument points to";
  if (check.element == Element::opaque) return name;
  return formatted("{} ({}{})", name, check.is_guess ? "read as " : "", name_of(check.element));
}

std::string value_text(Element element, std::uint64_t bits) {
  const double value = value_of(element, bits);
  if (element == Element::u64) return std::to_string(bits);
  if (element == Element::i64) return std::to_string(static_cast<std::int64_t>(bits));
  return element == Element::f64 || !is_real(element) ? formatted("{}", value)
                                                      : formatted("{}", static_cast<float>(value));
}

}  // namespace

std::string obstacle_text(Obstacle obstacle) {
  return formatted("not replayed: {}", cause_of(obstacle));
}

std::string output_text(const OutputCheck& check) {
  const std::string launches = check.launches == 1 ? "1 launch" : formatted("{} launches", check.launches);
  if (check.differing_share == 0) {
    if (check.agreement == Agreement::unstable) return "the baseline does not repeat its own output";
    if (check.launches == 0) return "the programs copy back the same bytes";
    return check.changed_memory ? "the same bytes in " + launches : launches + " changed no memory";
  }
  const std::string_view what = check.flaw == Flaw::unwritten    ? "values are left unwritten: "
                                : check.flaw == Flaw::not_finite ? "new NaNs or infinities: "
                                : check.agreement == Agreement::unstable
                                    ? "not judged, since order, chance or padding may decide it: "
                                    : "";
  const std::string error =
      check.largest_error > 0 ? formatted(", by up to {:.2g} of their size", check.largest_error) : "";
  return formatted("{}{:.3g}% of the values in {} differ{}", what, 100 * check.differing_share,
                   buffer_text(check), error);
}

Strings differing_values_text(const OutputCheck& check) {
  Strings lines;
  for (const DifferingValue& value : check.first_values)
    lines.push_back(formatted("[{}] {} → {}", value.index, value_text(check.element, value.baseline),
                              value_text(check.element, value.variant)));
  return lines;
}

}  // namespace cubench
