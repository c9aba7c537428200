// The tracer as the harness uses it: activities are kept until they are drained.
#include <mutex>
#include <vector>

#include "activities.hpp"

namespace {

std::mutex mutex;
std::vector<CubenchActivity> finished;

void keep(const CubenchActivity& activity) {
  const std::lock_guard lock(mutex);
  finished.push_back(activity);
}

}  // namespace

bool cubench_tracer_start() {
  return cubench::tracer::record_activities<keep>();
}

void cubench_tracer_drain(void (*take)(const CubenchActivity*, void*), void* context) {
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  const std::lock_guard lock(mutex);
  for (const CubenchActivity& activity : finished) take(&activity, context);
  finished.clear();
}
