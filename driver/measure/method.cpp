#include "measure/method.hpp"

#include "measure/framework_method.hpp"
#include "measure/harness_method.hpp"
#include "measure/program_method.hpp"
#include "measure/transfer_method.hpp"

namespace cubench {

std::unique_ptr<Method> method_for(ProgramKind kind) {
  switch (kind) {
    case ProgramKind::harness:
      return harness_method();
    case ProgramKind::google_benchmark:
      return google_benchmark_method();
    case ProgramKind::nvbench:
      return nvbench_method();
    case ProgramKind::transfer_tool:
      return transfer_method();
    default:
      return program_method();
  }
}

}  // namespace cubench
