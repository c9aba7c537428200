// Each command has a file of its own, which declares its options and its action.
#pragma once

#include "cli/options.hpp"

namespace cubench {

void add_report_command(Options parent);
void add_compare_command(Options parent);
void add_history_command(Options parent);
void add_completion_command(Options parent);

}  // namespace cubench
