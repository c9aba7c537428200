// Finds the sources of the revisions that variants name. The user's repository is only read.
#pragma once

#include "model/plan.hpp"

namespace cubench {

// Fills in the benchmark's `revisions`. Each is a revision of its git repository, which is checked out once
// into the cache, or else a folder that holds another checkout. One that is neither is bad input.
void pin_revisions(Benchmark& benchmark, const std::vector<Variant>& variants);

// The commits after `first` up to `last`, by first parents, oldest first. kWorkingTree may be the last.
Strings commits_between(const Benchmark& benchmark, const std::string& first, const std::string& last);

// Such as "1a2b3c4 Unroll the loop".
std::string describe_commit(const Benchmark& benchmark, const std::string& rev);

}  // namespace cubench
