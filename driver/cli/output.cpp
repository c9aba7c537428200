#include "cli/output.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstring>
#include <iostream>

#include "analyze/diffs.hpp"
#include "analyze/tabulate.hpp"
#include "base/progress.hpp"
#include "report/document.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

template <class Enum>
Strings choices() {
  const auto names = names_of(Enum{});
  return {names.begin(), names.end()};
}

// Where the report goes to a program, whoever reads the log must still learn why the command failed.
void say_failed_gates(const Table& table) {
  for (const Gate& gate : table.gates) {
    if (gate.outcome == GateOutcome::passed) continue;
    const Strings lines = gate_lines(gate);
    say(formatted("{}{}{}", gate_title(gate), lines.empty() ? "" : ": " + lines[0],
                  lines.size() > 1 ? formatted(" (and {} more)", lines.size() - 1) : ""));
  }
}

}  // namespace

void add_content_options(Options& options, OutputOptions& output) {
  options.text("--format", "FORMAT", output.format, "How to print the report", choices<Format>());
  options.texts("--section", "NAME", output.sections, "Show only this section", choices<Section>());
  options.texts("--metric", "GLOB", output.metrics, "Show only these metrics, such as time or 'phase.*'");
  options.flag("--all", output.all, "Show the rows that are folded into a count");
}

void add_output_options(Options& options, OutputOptions& output) {
  add_content_options(options, output);
  options.text("--sort", "ORDER", output.sort,
               "The order of rows (default: change in table, md and html, name in latex, else run)",
               choices<Order>());
}

void add_filter_option(Options& options, OutputOptions& output) {
  options.texts("--filter", "GLOB", output.filters,
                "Show only the benchmarks, cases or kernels that match; !GLOB leaves those out");
}

void add_noise_option(Options& options, std::string& noise) {
  options.text("--noise", "PERCENT", noise, "How far two runs of the same build can differ on your machine");
}

std::optional<double> parse_noise(const std::string& noise) {
  return noise.empty() ? std::nullopt : std::optional(parse_percentage(noise, "--noise"));
}

Selection selection_of(const OutputOptions& output) {
  Selection selection{{}, {}, output.filters, from_name<Order>(output.sort)};
  for (const std::string& name : output.sections) selection.sections.push_back(*from_name<Section>(name));
  for (const std::string& name : split(join(output.metrics, ","), ','))
    selection.metrics.push_back(metric_titled(name));
  return selection;
}

Style style_of(const OutputOptions& output) {
  Style style{*from_name<Format>(output.format), output.all};
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0) style.width = std::max<size_t>(style.width, size.ws_col);
  style.colour = isatty(STDOUT_FILENO) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
  return style;
}

Exit print_report(const Run& run, const OutputOptions& output) {
  Table table = tabulate(run);
  if (output.format == name_of(Format::html)) {
    add_kernel_diffs(run, table);
    table.breakdowns = load_breakdowns(run.folder);
  }
  return print_table(std::move(table), output);
}

Exit print_table(Table table, const OutputOptions& output) {
  const Exit status = exit_status(table);
  const Style style = style_of(output);
  if (style.format != Format::table) say_failed_gates(table);
  if (style.format == Format::csv) {  // it has no place for them
    for (const std::string& warning : table.warnings) say("Warning: " + warning);
    for (const std::string& note : all_notes(table)) say(note);
  }
  write_report(std::cout, std::move(table), selection_of(output), style);
  finish_output();
  return status;
}

void finish_output() {
  // A reader such as head may stop early.
  if (!std::cout.flush() && errno != EPIPE)
    cannot_finish("cannot write the report: {}", std::strerror(errno));
}

}  // namespace cubench
