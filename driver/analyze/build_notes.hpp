// What a table says of the builds as a whole: their errors, the dialect header, and kernels that came and
// went.
#pragma once

#include "model/run.hpp"
#include "model/table.hpp"

namespace cubench {

// The table has its code rows.
void describe_builds(const Run& run, Table& table);

}  // namespace cubench
