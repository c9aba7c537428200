// Reads a compile_commands.json, whose CUDA sources are compiled where they are, each with its own flags.
#pragma once

#include "model/plan.hpp"
#include "toolchain/family.hpp"

namespace cubench {

struct DatabaseEntry {
  std::string name;  // from the folder that holds all the sources and the file itself
  Path source;
  Path folder;  // that it is compiled in
  Flags flags;
};

// The entries for CUDA that the benchmark's `sources` choose; all without those. None is bad input.
std::vector<DatabaseEntry> read_database(const Benchmark& benchmark);

// How the variant compiles it; nothing if the variant's revision lacks the source.
std::optional<CompileRequest> request_for(const Toolchain& toolchain, const Benchmark& benchmark,
                                          const DatabaseEntry& entry);

}  // namespace cubench
