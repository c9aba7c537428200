// -DWORK_SCALE=1.02 gives every calibration workload 2% more work under an unchanged name.
#pragma once

#include <cstddef>

#ifndef WORK_SCALE
#define WORK_SCALE 1.0
#endif

inline size_t scaled(size_t work) {
  return static_cast<size_t>(static_cast<double>(work) * (WORK_SCALE));
}
