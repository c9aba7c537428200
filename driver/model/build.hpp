// What compiling gave. Stored as builds.json.
#pragma once

#include <array>
#include <map>

#include "base/text.hpp"
#include "base/units.hpp"
#include "model/arch.hpp"
#include "model/names.hpp"

namespace cubench {

// Instructions by opcode, with the modifiers that give width and precision.
using Mix = std::map<std::string, int>;

// One __global__ function, with all that it calls.
struct Kernel {
  std::string name;  // mangled
  std::string arch;  // compute_75 and the like where only its PTX is shipped; it then has no figures
  int registers = 0;
  int stack = 0;
  int spill_stores = 0;
  int spill_loads = 0;
  int shared = 0;
  int barriers = 0;
  int instructions = 0;
  int block_size = 0;            // from __launch_bounds__; 0 without
  bool stack_unbounded = false;  // by recursion or alloca; `stack` is then the least that it takes

  bool calls_indirectly = false;  // it, or a function that it calls

  std::string module;            // names its .cubin, .ptx and .sass in the run's code/ folder
  std::string bytes_hash;        // of the encoded instructions and their constants
  std::string unscheduled_hash;  // the same without order and scheduling bits
  std::string sass_hash;         // of the disassembled instructions, without order or register numbers
  Mix ptx;                       // only the kinds of instruction that can explain a change
  Mix sass;                      // with sass_hash, present only where it was disassembled
  std::string callees_hash;      // of the functions that it can reach, where they are compiled apart
  // Runs of versions before 0.2.0 have neither of these.
  std::string data_hash;    // of the first values of the variables that it can reach
  std::string launch_hash;  // of what it demands of a launch: bounds and clusters

  bool separable = false;
  bool unlinked = false;       // separable, and with ptxas's figures, where a device link would settle them
  bool counted_alone = false;  // by version 0.1.0, which left out callees and the link. Not stored.

  [[nodiscard]] bool is_ptx_only() const { return is_virtual_arch(arch); }
  // Its registers and stack are the greater of its own and its callees', which only the link tells.
  [[nodiscard]] bool awaits_link() const { return unlinked && !callees_hash.empty() && ptx.contains("call"); }
  // Equal for two builds that have the same instructions, callees, data and demands.
  [[nodiscard]] std::string code_identity() const {
    return join({bytes_hash, callees_hash, data_hash, launch_hash, std::to_string(shared)}, " ");
  }
  bool operator==(const Kernel&) const = default;
};

// What a kernel's or a function's own code refers to, by mangled name.
struct References {
  Strings calls;
  Strings variables;
  bool allocates_stack = false;

  bool operator==(const References&) const = default;
};

// A kernel as ptxas left it, without what it calls.
struct CompiledKernel {
  Kernel kernel;
  References references;

  bool operator==(const CompiledKernel&) const = default;
};

// A __device__ function that was not inlined.
struct DeviceFunction {
  std::string name;
  std::string arch;
  std::string module;
  int stack = 0;
  int spill_stores = 0;
  int spill_loads = 0;
  int barriers = 0;
  int instructions = 0;
  std::string bytes_hash;  // "" where ptxas put its code into each kernel that calls it
  Mix ptx;
  References references;

  bool operator==(const DeviceFunction&) const = default;
};

// A __device__ or __constant__ variable, or a table or a string that the compiler made one of.
struct DeviceVariable {
  std::string name;
  std::string arch;
  std::string module;
  std::string value_hash;
  Strings points_to;

  bool operator==(const DeviceVariable&) const = default;
};

// What nvlink says of a kernel after the device link.
struct LinkRecord {
  std::string name;
  std::string arch;
  int registers = 0;
  int stack = 0;
  int shared = 0;

  bool operator==(const LinkRecord&) const = default;
};

// The device code of one compile or link. link_kernels makes a build's kernels from all of them.
struct ObjectCode {
  std::vector<CompiledKernel> kernels;
  std::vector<DeviceFunction> functions;
  std::vector<DeviceVariable> variables;
  std::vector<LinkRecord> link_records;

  void add(const ObjectCode& more) {
    kernels.insert(kernels.end(), more.kernels.begin(), more.kernels.end());
    functions.insert(functions.end(), more.functions.begin(), more.functions.end());
    variables.insert(variables.end(), more.variables.begin(), more.variables.end());
    link_records.insert(link_records.end(), more.link_records.begin(), more.link_records.end());
  }
  bool operator==(const ObjectCode&) const = default;
};

struct CompileSample {
  Seconds cpu{};
  Seconds wall{};
  double peak_memory = 0;
  std::map<std::string, Seconds> phases;         // CPU time of front_end, ptxas, host and link
  std::map<std::string, double> phase_memory{};  // the peak of each

  // Takes in work that was done before or after it.
  void add(const CompileSample& more) {
    cpu += more.cpu;
    wall += more.wall;
    peak_memory = std::max(peak_memory, more.peak_memory);
    for (const auto& [phase, time] : more.phases) phases[phase] += time;
    for (const auto& [phase, peak] : more.phase_memory)
      phase_memory[phase] = std::max(phase_memory[phase], peak);
  }
  bool operator==(const CompileSample&) const = default;
};

// One distinct error of a compile, a link or a build.
struct Diagnostic {
  std::string message;
  std::string place{};  // where it first came, such as "src/a.cu:12"
  int count = 1;
  std::string cause{};  // with `fix`, from toolchains/porting.toml
  std::string fix{};

  bool operator==(const Diagnostic&) const = default;
};

// One source file, or one link, under one variant.
struct Compile {
  std::string source;
  std::string error{};  // the first one; "" if it compiled
  bool cached = false;
  std::string batch{};  // samples are paired by round only within one batch
  std::vector<CompileSample> samples{};
  double size = 0;    // of the object or the program
  ObjectCode code{};  // empty once `kernels` is filled in
  std::vector<Kernel> kernels{};
  // Of a project's source: the flags that its build gave, with paths relative to the project.
  Strings flags{};
  // All that it was compiled with, before any translation. Runs of versions before 0.2.0 lack it.
  Strings used_flags{};
  Strings ignored_flags{};  // that the compiler said it did not use
  std::vector<Diagnostic> diagnostics{};
  bool used_dialect = false;  // it compiled only with the family's dialect_header
  std::string identity{};     // equal where two variants shared one compile; "" if it was not cached

  bool operator==(const Compile&) const = default;
};

// The item of a failure that is no source's and no link's.
constexpr std::string_view kBuildItem = "(build)";
// The item of the link's rows.
constexpr std::string_view kLinkItem = "(link)";

// A `transfer_tool` is one of nccl-tests, or nvbandwidth.
enum class ProgramKind { none, harness, google_benchmark, nvbench, transfer_tool, plain };
constexpr std::array<std::string_view, 6> names_of(ProgramKind /*tag*/) {
  return {"none", "harness", "google_benchmark", "nvbench", "transfer_tool", "plain"};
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
  std::string log;     // by path in the run
  std::string commit;  // of its sources, with "+changes" if they are not as committed

  ProgramKind kind = ProgramKind::none;
  std::string folder;   // in the run folder: where the program runs
  std::string program;  // in `folder`
  std::string program_hash;
  std::string cannot_run;  // why measuring must fail; only runs of versions before 0.3.0 have it
  // Hashes of all that a project built to run, by path in the run.
  std::map<std::string, std::string> companions;
  Strings executables;  // by path in the run, since a zip file loses modes
  // For each of the user's folders that was copied, the copy's path in the run.
  std::map<std::string, std::string> copies;
  bool shares_data = false;  // some of its files are links into the run's data/ folder
  std::string work_hash;     // the same for a second build that would do the same work on the same inputs
  Strings cases;             // of a harness program
  Strings full_cases;        // those that run only with --full
  bool one_stream = false;
  std::string loadable_hash;  // of a harness program as a library, kLoadableFile; "" if there is none
  std::vector<Library> libraries;
  Strings library_folders;  // of the build machine, for what is not carried

  [[nodiscard]] bool has_program() const { return kind != ProgramKind::none; }
  // Whether its cases are known before it has run.
  [[nodiscard]] bool lists_cases() const { return !cases.empty() || !full_cases.empty(); }
  // The libraries that are not part of its `work_hash`.
  [[nodiscard]] std::vector<Library> outside_libraries() const {
    std::vector<Library> outside = libraries;
    for (const auto& companion : companions)
      std::erase_if(outside, [&](const Library& library) { return library.hash == companion.second; });
    return outside;
  }
  [[nodiscard]] bool does_same_work(const Build& other) const {
    return work_hash == other.work_hash && outside_libraries() == other.outside_libraries();
  }
  bool operator==(const Build&) const = default;
};

}  // namespace cubench
