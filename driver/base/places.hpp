// The environment, and where cubench finds and keeps things.
#pragma once

#include <map>

#include "base/files.hpp"
#include "base/text.hpp"

namespace cubench {

using Environment = std::map<std::string, std::string>;

Environment inherited_environment();
// "" where it is not set.
std::string variable(const char* name);

// Those of the named variables that are set, with their values.
Environment variables_named(const Strings& names);
// `text` with $NAME in place of the value of each of the named variables.
std::string without_values_of(const Strings& names, std::string text);

// `name` itself if it holds a slash, else the first program of that name in `search_path`.
std::optional<Path> find_program(const std::string& name, const std::string& search_path = variable("PATH"));

Path own_executable();
// Holds benchmarks/, redirect/ and toolchains/: share/cubench beside the executable or beside its folder.
Path data_folder();
// CUBENCH_CACHE, or cubench in the XDG cache folder. Installed compilers are always here.
Path named_cache_folder();
// That one; or, if it cannot be written to, a temporary one that lasts as long as this process.
Path cache_folder();
// cubench in the XDG configuration folder.
Path config_folder();

// Stored paths say ~ for the home folder, so that a shared run does not name its owner.
std::string with_tilde(const Path& path);
Path without_tilde(const std::string& path);

}  // namespace cubench
