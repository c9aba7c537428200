// A family is one kind of compiler, with all that is particular to it: how it is recognised and named, what
// it makes of nvcc's options, and where its device code is found. Another compiler is one more file like
// nvcc.cpp, a line in family.cpp, and its data in toolchains/options.toml.
#pragma once

#include "base/process.hpp"
#include "model/build.hpp"
#include "model/toolchain.hpp"
#include "toolchain/flags.hpp"
#include "toolchain/time_trace.hpp"

namespace cubench {

enum class Language { cuda, cxx, c };
Language language_of(const Path& source);

struct CompileRequest {
  std::string source;
  Language language = Language::cuda;
  Flags flags;  // from effective_flags
  Path folder;  // to run in
  Path object{};

  bool with_dialect = false;  // the family's dialect_header is included first
};

// The device code of one compile for one architecture: STEM.ptx and, where ptxas ran, STEM.cubin and
// STEM.log, which holds ptxas -v.
struct Module {
  std::string arch;
  Path stem;

  [[nodiscard]] Path file(const char* extension) const { return stem.string() + extension; }
};

// What a compiler said of the options that it was given.
struct FlagComplaints {
  Strings unknown;    // options for gcc, without which it may be tried again
  Strings unused;     // options for gcc that it passed over
  std::string error;  // it passed over what stands for one of nvcc's options
};

class Family {
 public:
  virtual ~Family() = default;

  // Recognition and names

  // As in Tool, and as users type it after -t.
  [[nodiscard]] virtual std::string name() const = 0;
  // The names of its programs, with or without -VERSION.
  [[nodiscard]] virtual Strings program_names() const = 0;
  // Fills in the version and the parts of a tool whose --version printed `banner`; false if it is not one of
  // these.
  virtual bool recognise(const std::string& banner, Tool& tool) const = 0;
  // Else it works with any toolkit, as in clang-22+cuda-12.9.
  [[nodiscard]] virtual bool comes_with_toolkit() const = 0;
  // What `cubench toolchains install` takes for one that is known to work.
  [[nodiscard]] virtual std::string usual_package() const = 0;
  // The Tool names that its host compiler may have.
  [[nodiscard]] virtual Strings host_compilers() const = 0;

  // Options

  // Whether it has options of its own, into which nvcc's are turned.
  [[nodiscard]] virtual bool translates_flags() const { return false; }
  // Makes flags that are written for nvcc mean what they mean there.
  virtual void adapt(Flags& flags) const = 0;
  // The other way: makes the flags of one of its own commands such as nvcc takes.
  virtual void to_nvcc(Flags& /*flags*/) const {}
  // Where `flags` are not like for like with the other compilers. One that it cannot take is bad input.
  [[nodiscard]] virtual Strings caveats(const Toolchain& toolchain, const Flags& flags) const = 0;
  [[nodiscard]] virtual FlagComplaints complaints(const Toolchain& /*toolchain*/,
                                                  const std::string& /*printed*/, const Flags& /*flags*/,
                                                  Language /*language*/) const {
    return {};
  }

  // A header that supplies what nvcc has and this compiler lacks; empty if there is none.
  [[nodiscard]] virtual Path dialect_header() const { return {}; }

  // Commands

  // As a user would type it.
  [[nodiscard]] virtual Strings compile(const Toolchain& toolchain, const CompileRequest& request) const = 0;
  // Makes the command leave its modules in `scratch`, and what `phases` reads.
  virtual void instrument(const Toolchain& toolchain, const Path& scratch, Command& command) const = 0;
  // The CPU time and the peak memory of front_end and host, after the instrumented command.
  [[nodiscard]] virtual CompileSample phases(const Path& scratch) const = 0;
  // What the instrumented command left. Usually that is what went through scratch/bin/ptxas.
  [[nodiscard]] virtual std::vector<Module> modules(const Toolchain& toolchain, const Path& scratch) const;
  // Compiles with the compiler's own traces on, which slows it, and reads them. `scratch` is an empty folder.
  [[nodiscard]] virtual TimeTrace trace(const Toolchain& toolchain, const CompileRequest& request,
                                        const Path& scratch, const RunCompiler& run) const = 0;
  // The commands that link `flags`, which hold the objects, into `output`. They may leave files beside it.
  [[nodiscard]] virtual std::vector<Strings> link(const Toolchain& toolchain, const Flags& flags,
                                                  const Path& output) const = 0;
  // Starts a command that compiles host code and takes gcc's options, with what of `flags` applies to it.
  [[nodiscard]] virtual Strings host_command(const Toolchain& toolchain, Language language,
                                             const Flags& flags) const;

  // In a project that was written for nvcc and gcc

  // Adds what the flags that a build gave leave unsaid, because nvcc does it anyway.
  virtual void complete_project_flags(const Toolchain& /*toolchain*/, Flags& /*given*/) const {}
  virtual void complete_project_link(Flags& /*flags*/) const {}
  // Puts its own run-time libraries in the place of gcc's, where the inputs need them. If it does, it must
  // link.
  virtual bool replace_runtime_libraries(Strings& /*arguments*/) const { return false; }

  // Running

  // Whether a program's first process does work that later ones find in a cache, so that it must not be
  // timed.
  [[nodiscard]] virtual bool needs_warm_up() const { return false; }
  // The variables that keep that cache in `folder`.
  [[nodiscard]] virtual Environment run_environment(const Path& /*folder*/) const { return {}; }
  // Why a driver that supports CUDA up to `driver_cuda` cannot run the variant on a GPU of that architecture,
  // with the remedy; "" if it can.
  [[nodiscard]] virtual std::string why_not_runnable(const Variant& variant, const std::string& driver_cuda,
                                                     const std::string& gpu_arch) const;
};

// Those that are found on a machine and named after -t, the reference first.
const std::vector<const Family*>& compiler_families();
// Null for another tool's name.
const Family* family_named(const std::string& name);
const Family& family_of(const Toolchain& toolchain);
// Null for a variant that stands for a result file.
const Family* family_of(const Variant& variant);

// A link may leave its device code beside its output, under the output's name with this.
constexpr const char* kDeviceLinkEnding = ".device.o";

// A sample that holds only this.
CompileSample one_phase(const std::string& phase, Seconds cpu, double peak_memory);

// The defaults, the benchmark's flags and the variant's, in that order of strength. A benchmark's choice of
// host compiler and outputs is left out, and of its architectures all but a suffix: the run decides those.
Flags effective_flags(const Toolchain& toolchain, const Flags& benchmark);
// Likewise for flags that a project's build gave. It has chosen its own host optimisation.
Flags project_flags(const Toolchain& toolchain, Flags given);

// The toolkit's nvcc with the toolchain's host compiler and architectures, for what only nvcc can do.
Strings nvcc_command(const Toolchain& toolchain, const Flags& flags);
// The toolchain's host compiler, as in Family::host_command.
Strings host_compiler_command(const Toolchain& toolchain, Language language, const Flags& flags);

// "nvcc-13.0", "clang-22" or, with `toolkit`, "clang-22+cuda-13.0".
std::string toolchain_name(const Tool& compiler, const Toolkit* toolkit = nullptr);
// The first `parts` numbers of a version.
std::string short_version(const std::string& version, size_t parts);
std::vector<int> version_numbers(const std::string& version);

}  // namespace cubench
