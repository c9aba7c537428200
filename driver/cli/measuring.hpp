// The step that `run` and `measure` share.
#pragma once

#include "cli/cluster.hpp"
#include "cli/output.hpp"
#include "measure/measure.hpp"

namespace cubench {

// A filter that is known to match no case is bad input.
void check_filters(const Run& run);

void add_gpu_option(Options& options, MeasureOptions& given);

// Measures the run, here or through Slurm, then prints what its folder holds, also after an interrupt or an
// error, which it then throws again. With `gpu_optional`, having no GPU here is no failure. Returns nothing,
// and prints no report, if it detached from Slurm.
std::optional<Exit> measure_and_report(const Run& run, const MeasureOptions& options,
                                       const std::optional<SlurmOptions>& slurm, const OutputOptions& output,
                                       bool gpu_optional);

}  // namespace cubench
