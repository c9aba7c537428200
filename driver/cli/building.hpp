// The options of the commands that build, and the steps that they share.
#pragma once

#include "cli/settings.hpp"
#include "pipeline/building.hpp"

namespace cubench {

struct BuildingOptions {
  Strings targets;
  Strings variants;
  Strings archs;
  Strings revisions;
  std::string build;
  std::string build_args;
  std::string run;
  std::string args;
  Strings sources;
  std::string folder;
  std::optional<std::int64_t> jobs;
  std::optional<std::int64_t> compile_rounds;
  bool no_cache = false;
  bool raw_defaults = false;
  bool dry_run = false;
};

// TARGET, what says how to build and run it, -t, --rev, --arch and -j.
void add_target_options(Options& options, BuildingOptions& given);
// Those, and the rest.
void add_building_options(Options& options, BuildingOptions& given);

// The targets' config, with the command line's choices in place of its own.
Config requested_config(const BuildingOptions& given, const SettingOptions& settings);
BuildOptions build_options(const BuildingOptions& given, const Config& config);

}  // namespace cubench
