// Makes a built program able to run on a host that has only the NVIDIA driver.
#pragma once

#include "model/build.hpp"
#include "model/toolchain.hpp"
#include "package/data.hpp"

namespace cubench {

struct Packaging {
  const Benchmark& benchmark;
  const Toolchain& toolchain;
  Path run_folder;
  Path work;  // temporary, so nothing may be looked for there later
  SharedData& data;

  Strings library_folders{};  // to look in, after the toolkit's
  bool has_own_main = false;
  std::vector<Path> helpers{};  // programs that it may start
};

// For a build whose `folder` and `program` are set: copies its inputs and the shared libraries that it needs,
// and finds out what kind of program it is.
void package_program(const Packaging& packaging, Build& build);

// Whether code in these objects can only be using the harness's stream.
bool uses_one_stream(const std::vector<Path>& objects);

}  // namespace cubench
