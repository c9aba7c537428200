// A project's variants are built at the same time and kept abreast, file by file, so that a machine that is
// busy or drifts slows them alike. Their compiles are separate processes, which meet in a folder of files and
// locks.
#pragma once

#include "base/files.hpp"
#include "model/cache_entry.hpp"

namespace cubench {

// For every build, before any starts. No other build waits for one that is not in the lockstep.
void join_lockstep(const ShimSession& session);
// Leaves it at the end of the scope, however the build ends.
struct LockstepMember {
  const ShimSession& session;

  ~LockstepMember();
};

// Counts one more compile of this build, and returns its number.
size_t count_compile(const ShimSession& session);
// Until the other builds have nearly reached that number too.
void wait_for_other_builds(const ShimSession& session, size_t number);

// Waits for one of the `jobs` places in which work is done. It is held as long as the descriptor.
Descriptor take_job(const ShimSession& session);
// Likewise for the right to make the cache's entry of that key, which another revision may be making.
Descriptor take_key(const ShimSession& session, const std::string& key);

}  // namespace cubench
