// Tries the flags of toolchains/remedies.toml on a subject's variant.
#pragma once

#include "explain/lab.hpp"

namespace cubench {

// Says which remove a cause of the difference. Those are built into a run of their own under the subject's
// run folder, beside the baseline and the variant, and measured where there is a GPU.
std::string try_remedies(const Subject& subject);

// Builds the variants whole, into a run of their own under the focus's, and measures it where there is a GPU.
// Those that give the same program are measured once.
std::string measure_remedies(const Focus& focus, const std::vector<VariantSpec>& variants);

// The flags of that table of toolchains/remedies.toml that are for the variant's compiler.
std::vector<Strings> flags_to_try(const std::string& table, const Variant& variant);

}  // namespace cubench
