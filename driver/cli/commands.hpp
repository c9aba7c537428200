// Each command has a file of its own, which declares its options and its action.
#pragma once

#include "cli/options.hpp"

namespace cubench {

void add_run_command(Options parent);
void add_build_command(Options parent);
void add_measure_command(Options parent);
void add_report_command(Options parent);
void add_compare_command(Options parent);
void add_history_command(Options parent);
void add_explain_command(Options parent);
void add_bisect_command(Options parent);
void add_toolchains_command(Options parent);
void add_cache_command(Options parent);
void add_list_command(Options parent);
void add_doctor_command(Options parent);
void add_init_command(Options parent);
void add_completion_command(Options parent);

}  // namespace cubench
