// A process's descendants, as /proc shows them.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace cubench {

// `root` and its living descendants, those that left its process group too.
std::vector<pid_t> with_descendants(pid_t root);

// In bytes, without what they share with other processes.
size_t private_memory(const std::vector<pid_t>& processes);

// Ends the daemons that a finished child left, which are this process's own children by then (see Janitor).
// `mark` is an entry of the environment that only that child was given.
void end_orphans(pid_t group, const std::string& mark);

}  // namespace cubench
