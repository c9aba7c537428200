// Measures a plain program: its kernels by the tracer, its own timing from what it prints, and its wall time.
#pragma once

#include "measure/method.hpp"

namespace cubench {

std::unique_ptr<Method> program_method();

}  // namespace cubench
