// cubench.toml, and the same things as the command line spells them.
#pragma once

#include "config/toml.hpp"
#include "model/plan.hpp"

namespace cubench {

// For variants that name only a revision.
constexpr const char* kUsualToolchain = "nvcc";

struct Config {
  Strings archs;
  std::vector<VariantSpec> variants;
  std::vector<Benchmark> benchmarks;
  Settings settings;
  std::optional<int> compile_rounds;
};

// Relative paths start at `folder`. Files are not looked for here.
Config parse_config(const TomlTable& file, const Path& folder);
Config load_config(const Path& file);

// '[LABEL=]TOOLCHAIN [FLAG...]'
VariantSpec parse_variant(const std::string& text);

// Each of `given` is sm_90, 90, 9.0 or several with commas between.
Strings parse_archs(const Strings& given, const std::string& where);

// A benchmark's name for a compile_commands.json: its project's folder's.
std::string name_of_database(const Path& file);

// `where` starts the message for a name that is none.
MethodChoice parse_method(const std::string& name, std::string_view where);

}  // namespace cubench
