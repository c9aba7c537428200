// The options that choose what a report shows, for every command that prints one.
#pragma once

#include "cli/options.hpp"
#include "model/run.hpp"
#include "report/report.hpp"

namespace cubench {

struct OutputOptions {
  std::string format = "table";
  Strings sections;
  Strings metrics;
  Strings filters;
  std::string sort;
  bool all = false;
};

// --format, --section, --metric, --all and --sort.
void add_output_options(Options& options, OutputOptions& output);
// All of those but --sort.
void add_content_options(Options& options, OutputOptions& output);
// --filter, for the commands that measure nothing.
void add_filter_option(Options& options, OutputOptions& output);

// --noise, for the commands that compare separate runs.
void add_noise_option(Options& options, std::string& noise);
std::optional<double> parse_noise(const std::string& noise);

Selection selection_of(const OutputOptions& output);
// Width and colour follow standard output.
Style style_of(const OutputOptions& output);

// Prints the run's report on standard output, and returns the exit status that it calls for.
Exit print_report(const Run& run, const OutputOptions& output);
Exit print_table(Table table, const OutputOptions& output);

// An Error if standard output did not take all that was written to it.
void finish_output();

}  // namespace cubench
