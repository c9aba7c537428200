// Runs a tool so that its peak memory is its own. Linux starts a child's high-water mark at its parent's, so
// a compiler that a large cubench started would seem as large. A fresh, small cubench in between starts it.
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

}  // namespace cubench
