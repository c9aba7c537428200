// A folder for a compiler bug report, which reproduces the subject without cubench.
#pragma once

#include "explain/subject.hpp"

namespace cubench {

// `folder` must be new or empty. `explanation` goes into its README.
void write_bundle(const Subject& subject, const std::string& explanation, const Path& folder);

}  // namespace cubench
