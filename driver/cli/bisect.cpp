#include "explain/bisect.hpp"

#include <cstdio>

#include "cli/building.hpp"
#include "cli/commands.hpp"

namespace cubench {

void add_bisect_command(Options parent) {
  struct Given {
    BuildingOptions building;
    SettingOptions settings;
    std::string symptom = "rule";
  };
  const auto given = std::make_shared<Given>();
  Options options = parent.command(
      "bisect", "Find the first commit or toolchain, or the fewest flags, at which a rule trips",
      {"cubench bisect . --rev v1.2 --rev main --fail-on 'spill_stores>0'",
       "cubench bisect . --rev v1.2 --rev main -t clang --find build-failure",
       "cubench bisect my.cu --fail-on 'stack>0' -t nvcc-12.4 -t nvcc-12.9 -t nvcc-13.0",
       "cubench bisect scan --fail-on 'time>3%' -t 'nvcc --use_fast_math -maxrregcount=32'"});
  add_target_options(options, given->building);
  options.texts("--fail-on,--rule", "RULE", given->settings.fail_on,
                "What to look for, such as 'stack>0' or 'time>3%'");
  const auto symptoms = names_of(Symptom{});
  options.text("--find", "SYMPTOM", given->symptom, "What else to look for",
               {symptoms.begin(), symptoms.end()});
  options.number("--compile-rounds", given->building.compile_rounds, 1, 1000,
                 "For rules on compile time (default 15)");
  add_measuring_options(options, given->settings);
  options.action([given] {
    const Config config = requested_config(given->building, given->settings);
    const Bisection result =
        bisect(config, build_options(given->building, config), *from_name<Symptom>(given->symptom));
    std::fputs(result.text.c_str(), stdout);
    return result.status;
  });
}

}  // namespace cubench
