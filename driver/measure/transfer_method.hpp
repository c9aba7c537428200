// Measures nccl-tests and nvbandwidth by the tables that they print.
#pragma once

#include "measure/method.hpp"

namespace cubench {

std::unique_ptr<Method> transfer_method();

}  // namespace cubench
