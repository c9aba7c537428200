// Measures programs that are written on the harness. Making a context is most of a round's cost, and several
// are made sooner together than apart, so processes are started some rounds ahead. Each is still fresh, and
// idle but for its own slices.
#pragma once

#include "measure/method.hpp"

namespace cubench {

std::unique_ptr<Method> harness_method();

}  // namespace cubench
