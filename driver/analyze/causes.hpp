// Compares two builds of a kernel: whether they differ, and what in the difference can explain a change.
#pragma once

#include "model/table.hpp"

namespace cubench {

// False for a kernel with callees where only one side's figures leave those out.
bool are_counted_alike(const Kernel& one, const Kernel& other);

// identical, rescheduled or different.
Verdict compare_code(const Kernel& baseline, const Kernel& kernel);

// By their names in a JSON report.
inline constexpr auto kCodeHashes =
    std::to_array<std::pair<const char*, std::string Kernel::*>>({{"bytes", &Kernel::bytes_hash},
                                                                  {"unscheduled", &Kernel::unscheduled_hash},
                                                                  {"sass", &Kernel::sass_hash},
                                                                  {"callees", &Kernel::callees_hash},
                                                                  {"data", &Kernel::data_hash},
                                                                  {"launch", &Kernel::launch_hash}});

// Only the fields that compare_code reads.
Kernel fingerprint_of(const Kernel& kernel);

// 0 for identical, 1 for rescheduled and 2 for different.
int code_distance(Verdict verdict);

// The verdict, with the differences that are known to move run time or results.
CodeChange code_change(const Kernel& baseline, const Kernel& kernel);

// The same with only what can have made it `faster` or `slower`, as `time` says that it is; else with its
// length.
CodeChange change_behind(Verdict time, const Kernel& baseline, const Kernel& kernel);

// `better`, `worse` or `unknown`.
Outlook outlook_of(const Cause& cause);
Outlook outlook_of(const CodeChange& change);
// `unknown` for any row but a kernel's verdict.
Outlook outlook_of(const Row& row);

// Above a half, a small step in occupancy seldom shows in the time.
bool is_notable_occupancy(double before, double after);

enum class Access { global_load, global_store, local_load, local_store };

// How many instructions of each width in bits: by the disassembly, else by the PTX.
std::map<int, int> access_widths(const Kernel& kernel, Access access, bool disassembled);

}  // namespace cubench
