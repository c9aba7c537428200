// Cuts a built copy down to what its programs may need, since a run folder is meant to be handed on.
//
// The project's ordinary files stay, because a program can compute their names. Files beside the project, and
// those that are hidden, private or ignored by git, stay only if the benchmark, a string in a source, or a
// script that it runs names them.
#pragma once

#include "package/data.hpp"
#include "project/tree.hpp"

namespace cubench {

struct Pruning {
  const ProjectTree& tree;
  const Benchmark& benchmark;
  Path built_in;        // the top of the copy while it was built
  std::set<Path> made;  // by the build, from the top
  Strings flags;        // of its compiles, whose macros may name files
};

// `top` is where the copy now is, in the run folder. Returns whether it links to shared data.
bool prune_copy(const Pruning& pruning, const Path& top, SharedData& data);

}  // namespace cubench
