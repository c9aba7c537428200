// What the machine code shows about a change.
#pragma once

#include "model/table.hpp"

namespace cubench {

// False for a kernel with callees where only one side's figures leave those out.
bool are_counted_alike(const Kernel& one, const Kernel& other);
constexpr const char* kCountedOtherwise =
    "cubench 0.1.0 left out the functions that it calls; build that run again";

// identical, rescheduled or different.
Verdict compare_code(const Kernel& baseline, const Kernel& kernel);

// Differences that are known to move run time or results, the weightiest first, in a few words each.
Strings likely_causes(const Kernel& baseline, const Kernel& kernel);

// The likely causes, or that the evidence shows none.
std::string describe_change(const Kernel& baseline, const Kernel& kernel);

enum class Access { global_load, global_store, local_load, local_store };

// How many instructions of each width in bits: by the disassembly, else by the PTX.
std::map<int, int> access_widths(const Kernel& kernel, Access access, bool disassembled);

}  // namespace cubench
