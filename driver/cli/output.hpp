// The options that choose what a report shows, for every command that prints one.
#pragma once

#include "cli/options.hpp"
#include "model/run.hpp"

namespace cubench {

struct OutputOptions {
  std::string format = "table";
};

void add_output_options(Options& options, OutputOptions& output);

// Prints the run's report on standard output, and returns the exit status that it calls for.
Exit print_report(const Run& run, const OutputOptions& output);

}  // namespace cubench
