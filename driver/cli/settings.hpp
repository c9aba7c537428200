// The options that decide verdicts, for every command that gives them.
#pragma once

#include "cli/options.hpp"
#include "model/plan.hpp"

namespace cubench {

struct SettingOptions {
  std::string threshold;
  std::string baseline;
  Strings fail_on;

  std::string budget;
  std::optional<std::int64_t> seed;
  Strings filters;
  bool full = false;
  std::string method;
};

// --threshold, --baseline and --fail-on.
void add_verdict_options(Options& options, SettingOptions& given);
// --budget, --seed, --filter, --full and --method.
void add_measuring_options(Options& options, SettingOptions& given);

// `settings`, with what was given in place of what it held. Malformed values are bad input.
Settings overridden(Settings settings, const SettingOptions& given);

}  // namespace cubench
