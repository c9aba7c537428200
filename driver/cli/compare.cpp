#include "compare/compare.hpp"

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/settings.hpp"

namespace cubench {

void add_compare_command(Options parent) {
  struct Given {
    Strings inputs;
    std::string noise;
    SettingOptions settings;
    OutputOptions output;
  };
  const auto given = std::make_shared<Given>();
  Options options =
      parent.command("compare", "Compare stored runs, reports, or other tools' result files",
                     {"cubench compare old.json new.json",
                      "cubench compare results/monday results/tuesday --fail-on 'time>3%'",
                      "cubench compare old=results/monday:nvcc-12.9 new=results/tuesday:nvcc-13.0"});
  options.texts("INPUT", "", given->inputs,
                "Two or more of [LABEL=]PATH[:VARIANT], each a run folder or a file");
  add_noise_option(options, given->noise);
  add_verdict_options(options, given->settings);
  add_output_options(options, given->output);
  add_filter_option(options, given->output);
  options.action([given] {
    if (given->inputs.size() < 2)
      bad_input("compare needs two or more inputs, as in: cubench compare old.json new.json");
    const Settings settings = overridden({}, given->settings);
    const std::optional<double> noise = parse_noise(given->noise);
    return print_table(compare_inputs(read_inputs(given->inputs), settings, noise), given->output);
  });
}

}  // namespace cubench
