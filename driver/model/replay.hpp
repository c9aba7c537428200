// What replay found out about a kernel. The sets that it shares with the tracer are in replay/terms.hpp.
#pragma once

#include <array>
#include <replay/terms.hpp>
#include <string>
#include <tuple>
#include <vector>

#include "model/names.hpp"

namespace cubench {

constexpr std::array<std::string_view, 13> names_of(Element /*tag*/) {
  return {"opaque", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "bf16", "f32", "f64"};
}
constexpr std::array<std::string_view, 4> names_of(Agreement /*tag*/) {
  return {"identical", "close", "unstable", "wrong"};
}
constexpr std::array<std::string_view, 4> names_of(Flaw /*tag*/) {
  return {"none", "unwritten", "not_finite", "gross"};
}
constexpr std::array<std::string_view, 19> names_of(Obstacle /*tag*/) {
  return {"none",
          "old_tools",
          "several_gpus",
          "unknown_memory",
          "device_heap",
          "device_launch",
          "function_pointer",
          "waits",
          "too_large",
          "graph",
          "no_code",
          "other_interface",
          "other_launches",
          "other_results",
          "not_reached",
          "unlike_program",
          "disturbed",
          "faulted",
          "hung"};
}

// How run times are taken: by replay where it is valid, by replay alone, or in a fresh process for each.
enum class MethodChoice { automatic, replay, process };
constexpr std::array<std::string_view, 3> names_of(MethodChoice /*tag*/) {
  return {"auto", "replay", "process"};
}

// One value that differs, as the bits of each side.
struct DifferingValue {
  std::uint64_t index = 0;
  std::uint64_t baseline = 0;
  std::uint64_t variant = 0;

  bool operator==(const DifferingValue&) const = default;
};

// What a variant's kernel wrote, or its program copied back, against the baseline's. The figures are those of
// the buffer that agrees least.
struct OutputCheck {
  Agreement agreement = Agreement::identical;
  Flaw flaw = Flaw::none;
  int launches = 0;             // that were compared; 0 for what was copied back
  bool changed_memory = false;  // in any of them

  int argument = -1;  // that points to the buffer, counted from 0
  std::string variable{};
  std::int64_t copy = -1;  // its number among the program's copies to the host
  Element element = Element::opaque;
  bool is_guess = false;     // the type is
  double largest_error = 0;  // relative
  double differing_share = 0;
  std::vector<DifferingValue> first_values{};

  [[nodiscard]] bool is_worse_than(const OutputCheck& other) const {
    return std::tuple(agreement, !is_guess, largest_error) >
           std::tuple(other.agreement, !other.is_guess, other.largest_error);
  }
  // Takes in the check of other launches.
  void add(const OutputCheck& more) {
    const int all_launches = launches + more.launches;
    const bool any_changed = changed_memory || more.changed_memory;
    if (more.is_worse_than(*this)) *this = more;
    launches = all_launches;
    changed_memory = any_changed;
  }
  bool operator==(const OutputCheck&) const = default;
};

}  // namespace cubench
