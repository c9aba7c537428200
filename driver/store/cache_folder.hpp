// The cache as a whole: its size, its limit, and what is dropped to keep within that.
#pragma once

#include "base/files.hpp"

namespace cubench {

// What is used least recently goes first. `entry` lies directly in one of the parts.
void mark_used(const Path& entry);

struct CachePart {
  std::string name;
  std::string holds;
  bool is_evicted;  // else it counts toward no limit, and is not cleared
  double bytes = 0;
};
std::vector<CachePart> cache_parts();

// CUBENCH_CACHE_GB, in bytes.
double cache_limit();

// Drops entries until the rest fits the limit, but none that a running cubench may need. It looks at most
// hourly.
void trim_cache();
void clear_cache();

}  // namespace cubench
