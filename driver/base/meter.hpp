// Runs a tool so that its CPU time and peak memory are its own. Linux starts a child's high-water mark at its
// parent's, so a compiler that a large cubench started would seem as large. A fresh, small cubench in between
// starts it.
#pragma once

#include "base/process.hpp"

namespace cubench {

// The name under which the program is that go-between.
constexpr const char* kMeterName = "cubench-meter";

// As run_process. `scratch` is a folder for the go-between's files.
Finished run_metered(Command command, const Path& scratch);

// The go-between's job: `arguments` are a file for the figure, then the tool's words. It ends as the tool
// did.
int act_as_meter(Strings arguments);

// The same for a step that a compiler's driver starts. Returns what to give that driver in place of `tool`.
Path metered_step(const Path& tool, const Path& scratch);
// The program's job when it is called by such a path: the exit status, or nothing for another path.
std::optional<int> act_as_step(const Path& called_as, Strings arguments);

struct MeteredStep {
  std::string tool;  // its file's name
  Strings arguments;
  Seconds cpu;
  double peak_memory;
};
// Each call of those steps.
std::vector<MeteredStep> metered_steps(const Path& scratch);

}  // namespace cubench
