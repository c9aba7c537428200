// Makes the private copy of a project in which one variant is built.
#pragma once

#include "package/redirection.hpp"
#include "project/tree.hpp"

namespace cubench {

struct ProjectCopy {
  Path top;      // stands for the tree's root
  Path project;  // in it
  // Where the user's links led out of the tree, each target with its copy.
  Redirection::Copies link_targets;
  // Files that hold GPU code built earlier, each with where its copy would be.
  Redirection::Copies left_behind;
};

// Data that is large or withheld is not copied: a link to the original stands in for it, which the library in
// redirect/ replaces with a copy before anything writes to it. Products of earlier builds are dated so that
// make builds them again.
ProjectCopy copy_project(const ProjectTree& tree, const Path& top);

// Why a file of the tree is kept out of a run folder unless its program names it.
enum class Withheld { no, ignored, private_file };
Withheld withheld(const ProjectTree& tree, const Path& file);

}  // namespace cubench
