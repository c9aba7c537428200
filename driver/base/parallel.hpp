// Spreads independent pieces of work over threads.
#pragma once

#include <cstddef>
#include <functional>

namespace cubench {

// Calls `work(0)` to `work(count - 1)`, starting them in order, on up to `jobs` threads. After an exception
// no more start, and the first is thrown again once the others have ended.
void parallel_for(size_t count, unsigned jobs, const std::function<void(size_t)>& work);

}  // namespace cubench
