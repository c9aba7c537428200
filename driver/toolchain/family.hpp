// All that differs between compilers. A third compiler is one more file like nvcc.cpp, and its data.
#pragma once

#include "base/process.hpp"
#include "model/build.hpp"
#include "model/toolchain.hpp"
#include "toolchain/flags.hpp"

namespace cubench {

enum class Language { cuda, cxx, c };
Language language_of(const Path& source);

struct CompileRequest {
  std::string source;
  Language language = Language::cuda;
  Flags flags;  // from effective_flags
  Path folder;  // to run in
  Path object;
  bool list_inputs = true;
};

struct Family {
  // Makes flags that are written for nvcc mean what they mean there.
  void (*adapt)(Flags&);
  // The command as a user would type it.
  Strings (*compile)(const Toolchain&, const CompileRequest&);
  // Makes it call scratch/bin/ptxas and leave its phases in scratch/times.
  void (*instrument)(const Toolchain&, const Path& scratch, Command&);
  // The CPU time of front_end and host, from the text of scratch/times and the whole compile's times.
  std::map<std::string, Seconds> (*phases)(std::string_view times, const CompileSample& whole);
  // The commands that link `flags`, which hold the objects, into `output`. They may leave files beside it.
  std::vector<Strings> (*link)(const Toolchain&, const Flags& flags, const Path& output);
  // Starts a command that compiles host code and takes gcc's options, with what of `flags` applies to it.
  Strings (*host_command)(const Toolchain&, Language, const Flags& flags);
  // Where `flags` are not like for like with the other compilers.
  Strings (*caveats)(const Toolchain&, const Flags& flags);
};

extern const Family kNvcc;
extern const Family kClang;

const Family& family_of(const Toolchain& toolchain);

// The defaults, the benchmark's flags and the variant's, in that order of strength. A benchmark's choice of
// architecture, host compiler and outputs is left out: the run decides those.
Flags effective_flags(const Toolchain& toolchain, const Flags& benchmark);

// The toolkit's nvcc with the toolchain's host compiler and architectures, for what only nvcc can do.
Strings nvcc_command(const Toolchain& toolchain);

// "nvcc-13.0", "clang-22" or, with `toolkit`, "clang-22+cuda-13.0".
std::string toolchain_name(const Tool& compiler, const Toolkit* toolkit = nullptr);
// The first `parts` numbers of a version.
std::string short_version(const std::string& version, size_t parts);
std::vector<int> version_numbers(const std::string& version);

}  // namespace cubench
