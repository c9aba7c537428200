#include <iostream>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "report/trends.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

struct Given {
  Strings arguments;
  std::string threshold;
  std::string noise;
  OutputOptions output;
};

Exit show_history(const Given& given) {
  const Selection selection = selection_of(given.output);
  TrendQuery query{selection.filters, selection.sections, selection.metrics, Settings{}.threshold,
                   parse_noise(given.noise)};
  if (!given.threshold.empty()) query.threshold = parse_percentage(given.threshold, "--threshold");
  std::vector<Path> folders;
  for (const std::string& argument : given.arguments) {
    const std::vector<Path> runs = holds_run(argument) ? std::vector{Path(argument)} : stored_runs(argument);
    folders.insert(folders.end(), runs.begin(), runs.end());
    if (runs.empty()) query.items.push_back(argument);
  }
  if (folders.empty()) folders = stored_runs("results");
  if (folders.empty())
    bad_input("there is no run under results/; name a folder of runs, or make one with `cubench run`");
  write_history(std::cout, read_history(folders, query), style_of(given.output));
  finish_output();
  return Exit::fine;
}

}  // namespace

void add_history_command(Options parent) {
  const auto given = std::make_shared<Given>();
  Options options = parent.command(
      "history", "Find when something changed in the stored runs, or follow a case across them",
      {"cubench history", "cubench history 'scan/cub/i32/*' --format html > trend.html",
       "cubench history nightly/ my_kernel --metric stack"});
  options.texts("ITEM", "", given->arguments,
                "Cases, kernels or sources; and runs or folders of runs (default: results/)");
  options.text("--threshold", "PERCENT", given->threshold, "A change within this is `same` (default 1%)");
  add_noise_option(options, given->noise);
  add_content_options(options, given->output);
  add_filter_option(options, given->output);
  options.action([given] { return show_history(*given); });
}

}  // namespace cubench
