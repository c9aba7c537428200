// What compiling gave. Stored as builds.json.
#pragma once

#include <array>
#include <map>

#include "base/text.hpp"
#include "base/units.hpp"
#include "model/names.hpp"

namespace cubench {

// Instructions by opcode, with the modifiers that give width and precision.
using Mix = std::map<std::string, int>;

struct Kernel {
  std::string name;  // mangled
  std::string arch;
  int registers = 0;
  int stack = 0;
  int spill_stores = 0;
  int spill_loads = 0;
  int shared = 0;
  int instructions = 0;
  int block_size = 0;  // from __launch_bounds__; 0 without

  std::string module;            // names its .cubin, .ptx and .sass in the run's code/ folder
  std::string bytes_hash;        // of the encoded instructions and their constants
  std::string unscheduled_hash;  // the same without order and scheduling bits
  std::string sass_hash;         // of the disassembled instructions, without order or register numbers
  Mix ptx;                       // only the kinds of instruction that can explain a change
  Mix sass;                      // with sass_hash, present only where it was disassembled
  std::string callees_hash;      // of the functions that it can reach, where they are compiled apart
  bool separable = false;
  bool unlinked = false;       // separable, and with ptxas's figures, where a device link would settle them
  bool counted_alone = false;  // by version 0.1.0, which left out callees and the link. Not stored.

  // Only until link_kernels has seen the build.
  bool is_function = false;  // a device function, not a kernel
  Strings calls;

  // Its registers and stack are the greater of its own and its callees', which only the link tells.
  [[nodiscard]] bool awaits_link() const { return unlinked && !callees_hash.empty() && ptx.contains("call"); }
  [[nodiscard]] bool has_code_of(const Kernel& other) const {
    return bytes_hash == other.bytes_hash && callees_hash == other.callees_hash;
  }
  bool operator==(const Kernel&) const = default;
};

struct CompileSample {
  Seconds cpu{};
  Seconds wall{};
  double peak_memory = 0;
  std::map<std::string, Seconds> phases;  // CPU time of front_end, ptxas, host and link

  bool operator==(const CompileSample&) const = default;
};

// One source file, or one link, under one variant.
struct Compile {
  std::string source;
  std::string error;  // the first one; "" if it compiled
  bool cached = false;
  std::string batch;  // samples are paired by round only within one batch
  std::vector<CompileSample> samples;
  double size = 0;  // of the object or the program
  std::vector<Kernel> kernels;
  // Of a project's source: the flags that its build gave, with paths relative to the project.
  Strings flags{};

  bool operator==(const Compile&) const = default;
};

// The item of the link's rows.
constexpr std::string_view kLinkItem = "(link)";

enum class ProgramKind { none, harness, google_benchmark, nvbench, plain };
constexpr std::array<std::string_view, 5> names_of(ProgramKind /*tag*/) {
  return {"none", "harness", "google_benchmark", "nvbench", "plain"};
}

// A shared library that a program needs.
struct Library {
  std::string name;
  std::string file;  // in the run folder; "" if too large to carry
  std::string hash;

  bool operator==(const Library&) const = default;
};

// One benchmark under one variant.
struct Build {
  std::string benchmark;
  std::string variant;
  std::string error;  // why there is no program, where there should be one
  std::vector<Compile> compiles;
  Strings notes;

  ProgramKind kind = ProgramKind::none;
  std::string folder;   // in the run folder: where the program runs
  std::string program;  // in `folder`
  std::string program_hash;
  std::map<std::string, std::string>
      companions;         // hashes of all that a project built to run, by path in the run
  std::string work_hash;  // the same for a second build that would do the same work on the same inputs
  Strings cases;          // of a harness program
  Strings full_cases;     // those that run only with --full
  bool one_stream = false;
  std::vector<Library> libraries;
  Strings library_folders;  // of the build machine, for what is not carried

  bool operator==(const Build&) const = default;
};

}  // namespace cubench
