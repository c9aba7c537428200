// Turns CUPTI's activity records into CubenchActivity values.
#pragma once

#include <cupti.h>

#include <cstdlib>
#include <optional>

#include "tracer.h"

namespace cubench::tracer {

template <class Record>
CubenchActivity activity_from(const CUpti_Activity* record) {
  const auto* typed = reinterpret_cast<const Record*>(record);
  return {typed->start, typed->end, typed->correlationId, typed->streamId, nullptr, 0};
}

// These are the record types of CUPTI 12.0. Later ones only add fields after those read here.
inline std::optional<CubenchActivity> activity_of(const CUpti_Activity* record) {
  switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: {
      CubenchActivity kernel = activity_from<CUpti_ActivityKernel9>(record);
      const auto* launch = reinterpret_cast<const CUpti_ActivityKernel9*>(record);
      kernel.kernel = launch->name;
      kernel.threads = std::uint64_t{1} * launch->gridX * launch->gridY * launch->gridZ * launch->blockX *
                       launch->blockY * launch->blockZ;
      return kernel;
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return activity_from<CUpti_ActivityMemcpy5>(record);
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return activity_from<CUpti_ActivityMemcpyPtoP4>(record);
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return activity_from<CUpti_ActivityMemset4>(record);
    default:
      return std::nullopt;
  }
}

// Starts recording. CUPTI calls `Take` for each activity, from its own thread or from one that flushes.
template <void (*Take)(const CubenchActivity&)>
bool record_activities() {
  const auto give_buffer = [](uint8_t** buffer, size_t* size, size_t* most_records) {
    *size = size_t{1} << 20;
    *buffer = static_cast<uint8_t*>(std::calloc(*size, 1));
    *most_records = 0;
  };
  const auto read_buffer = [](CUcontext, uint32_t /*stream*/, uint8_t* buffer, size_t /*size*/, size_t used) {
    CUpti_Activity* record = nullptr;
    while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
      if (const std::optional<CubenchActivity> activity = activity_of(record)) Take(*activity);
    }
    std::free(buffer);
  };
  bool started = cuptiActivityRegisterCallbacks(give_buffer, read_buffer) == CUPTI_SUCCESS;
  for (const CUpti_ActivityKind kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                        CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET}) {
    started = started && cuptiActivityEnable(kind) == CUPTI_SUCCESS;
  }
  return started;
}

}  // namespace cubench::tracer
