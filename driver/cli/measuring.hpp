// The step that `run` and `measure` share.
#pragma once

#include "cli/output.hpp"
#include "measure/measure.hpp"

namespace cubench {

void add_gpu_option(Options& options, MeasureOptions& given);

// Measures the run, then prints what its folder holds, also after an interrupt or an error, which it then
// throws again. With `gpu_optional`, having no GPU is no failure.
Exit measure_and_report(const Run& run, const MeasureOptions& options, const OutputOptions& output,
                        bool gpu_optional);

}  // namespace cubench
