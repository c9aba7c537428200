// Tries the flags of toolchains/remedies.toml on a subject's variant.
#pragma once

#include "explain/subject.hpp"

namespace cubench {

// Says which remove a cause of the difference. Those are built into a run of their own under the subject's
// run folder, beside the baseline and the variant, and measured where there is a GPU.
std::string try_remedies(const Subject& subject);

}  // namespace cubench
