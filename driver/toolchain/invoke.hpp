// One compile or link, measured, with cubench standing in for ptxas.
#pragma once

#include "model/cache_entry.hpp"
#include "toolchain/family.hpp"

namespace cubench {

struct Invocation {
  std::string error;            // the first one; "" after success
  std::string log;              // the commands and what they printed
  bool starved = false;         // of memory
  bool ended_by_itself = true;  // else the error may not come again
  CompileSample sample;
  std::vector<Module> modules;  // in `scratch`
  std::vector<LinkRecord> link_records;
  Strings ignored_flags;  // as in Compile
  Strings inputs;         // every file read
  std::vector<Diagnostic> diagnostics;
  bool used_dialect = false;  // as in Compile
  Recipe recipe;
};

struct Limits {
  Seconds timeout = std::chrono::hours(1);
  bool own_group = true;  // as in Command
};

// `scratch` is an empty folder. A flag without a translation is an error of the compile. A source that fails
// is tried again with the family's dialect header.
Invocation invoke_compiler(const Toolchain& toolchain, const CompileRequest& request, const Path& scratch,
                           const Limits& limits = {});
Invocation invoke_linker(const Toolchain& toolchain, const Flags& flags, const Path& folder,
                         const Path& output, const Path& scratch, const Limits& limits = {});

// Times it again, with its output in `scratch`. `more` is added to its environment.
Invocation invoke_again(const Recipe& recipe, const Path& scratch, const Limits& limits,
                        const Environment& more);

// The files that a compile read, by the rule that it wrote to `dependencies` and by `more`.
Strings inputs_of(const Path& dependencies, Strings more, const Path& folder, const Path& scratch);

// The prerequisites in a Makefile rule that a compiler or linker wrote.
Strings parse_dependencies(std::string_view rule);

}  // namespace cubench
