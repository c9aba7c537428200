// Measures programs that are written on Google Benchmark or NVBench, which time their own cases. A round is
// one observation, so each case gets only a short time.
#pragma once

#include "measure/method.hpp"

namespace cubench {

std::unique_ptr<Method> google_benchmark_method();
std::unique_ptr<Method> nvbench_method();

}  // namespace cubench
