#include "cli/settings.hpp"

#include "analyze/gates.hpp"
#include "config/config.hpp"

namespace cubench {

void add_verdict_options(Options& options, SettingOptions& given) {
  options.text("--threshold", "PERCENT", given.threshold, "A change within this is `same` (default 1%)");
  options.text("--baseline", "LABEL", given.baseline, "The variant to compare with (default: the first)");
  options.texts("--fail-on", "RULE", given.fail_on, "Exit 1 on a regression such as 'time>3%' or 'stack>0'");
}

void add_measuring_options(Options& options, SettingOptions& given) {
  options.text("--budget", "DURATION", given.budget, "The most time to spend measuring, such as 60s");
  options.number("--seed", given.seed, 0, std::int64_t{1} << 53, "Fixes the inputs and the order of trials");
  options.texts("--filter", "GLOB", given.filters,
                "Measure only the cases that match; !GLOB leaves those out");
  options.flag("--full", given.full, "Measure every case, not only the default ones");
  options.text("--method", "NAME", given.method,
               "auto (default), replay (all variants in one process) or process (a fresh one for each)");
}

Settings overridden(Settings settings, const SettingOptions& given) {
  if (!given.threshold.empty()) settings.threshold = parse_percentage(given.threshold, "--threshold");
  if (!given.baseline.empty()) settings.baseline = given.baseline;
  if (!given.fail_on.empty()) settings.fail_on = given.fail_on;
  if (!given.budget.empty()) settings.budget = parse_duration(given.budget, "--budget");
  if (given.seed) settings.seed = *given.seed;
  if (!given.filters.empty()) settings.filters = given.filters;
  if (!given.method.empty()) settings.method = parse_method(given.method, "--method");
  settings.full = settings.full || given.full;
  parse_rules(settings.rules());
  return settings;
}

}  // namespace cubench
