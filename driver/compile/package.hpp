// Makes a built program able to run on a host that has only the NVIDIA driver.
#pragma once

#include "compile/job.hpp"

namespace cubench {

// For a build whose `folder` and `program` are set: copies its inputs and the shared libraries that it needs,
// looking in the toolkit and then in `library_folders`, and finds out what kind of program it is.
// `helpers` are programs that it may start, whose libraries are copied too.
void package_program(const BuildJob& job, size_t benchmark, size_t variant, const Strings& library_folders,
                     bool own_main = false, const std::vector<Path>& helpers = {});

// Whether code in these objects can only be using the harness's stream.
bool uses_one_stream(const std::vector<Path>& objects);

}  // namespace cubench
