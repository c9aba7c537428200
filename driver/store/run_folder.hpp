// The run folder, which is the only store. docs/run-folder.md describes it.
#pragma once

#include "base/format.hpp"
#include "model/breakdown.hpp"
#include "model/run.hpp"

namespace cubench {

// The CUPTI tracer, and the library that lets it finish when a program calls _exit.
constexpr const char* kTracerFile = "lib/tracer/libcubench_tracer.so";
constexpr const char* kExitHookFile = "lib/tracer/libcubench_exit.so";

// Replay's own kernels.
inline std::string replay_kernels_file(const std::string& arch) {
  return "lib/tracer/replay-" + arch + ".cubin";
}
// A harness program as a library, beside the program.
constexpr const char* kLoadableFile = "program.so";

// The library that leads a script's paths to its variant's copy of the project.
constexpr const char* kRedirectFile = "lib/redirect/libcubench_redirect.so";
// The header with which sources were compiled that are written in nvcc's dialect.
constexpr const char* kDialectFile = "nvcc_dialect.h";
// Large files, kept once however many variants link to them.
constexpr const char* kSharedDataFolder = "data";

// Numbered, so that programs' paths are equally long under every variant.
inline std::string build_folder_name(size_t benchmark, size_t variant) {
  return formatted("bin/{:04}-{:03}", benchmark, variant);
}

// `extension` is .cubin, .ptx or .sass.
inline std::string code_file(const std::string& module, const char* extension) {
  return "code/" + module + extension;
}

[[nodiscard]] bool holds_run(const Path& folder);
// False while its build has not finished.
[[nodiscard]] bool is_built(const Path& folder);

// Executes nothing, and reads nothing outside `folder`. A run whose build was cut short has no builds.
Run load_run(const Path& folder);
Plan load_plan(const Path& folder);

void save_plan(const Path& folder, const Plan& plan);
void save_builds(const Path& folder, const std::vector<Build>& builds);

// None until `explain` has traced a compile. Saving replaces those of the same compiles.
std::vector<Breakdown> load_breakdowns(const Path& folder);
void save_breakdowns(const Path& folder, std::vector<Breakdown> breakdowns);

// trials.jsonl, or trials-SHARD.jsonl. One process writes a file at a time.
Path trial_file(const Path& folder, const std::string& shard = "");
std::vector<Path> trial_files(const Path& folder);
void append_machine(const Path& file, const Machine& machine);
void append_trial(const Path& file, const Trial& trial);

// A file that the run's own records name. One that leads out of the folder, by a link too, is bad input.
Path file_in_run(const Path& folder, const std::string& name);

// The runs directly under `parent`, oldest first.
std::vector<Path> stored_runs(const Path& parent);
// The newest run under results/; bad input if there is none.
Path latest_run();

}  // namespace cubench
