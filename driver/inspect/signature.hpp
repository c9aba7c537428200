// What a kernel's name tells of its parameters.
#pragma once

#include <replay/terms.hpp>
#include <string>
#include <vector>

namespace cubench {

struct ParameterType {
  enum class Kind { other, integer, pointer };

  Kind kind = Kind::other;
  Element points_to = Element::opaque;
  bool is_writable = true;  // what it points to, or any pointer inside it

  bool operator==(const ParameterType&) const = default;
};

// From a readable name. Nothing for an extern "C" kernel, whose name tells nothing.
std::vector<ParameterType> parameter_types(const std::string& name);

}  // namespace cubench
