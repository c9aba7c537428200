// Differences in kernels' code, from the files in the run folder. Nothing is executed.
#pragma once

#include "inspect/sass.hpp"
#include "model/run.hpp"
#include "model/table.hpp"

namespace cubench {

enum class CodeForm { sass, ptx };

// Reads each module of a run folder once.
class CodeReader {
 public:
  explicit CodeReader(Path folder) : folder_(std::move(folder)) {}
  // Without register numbers or addresses; empty where the folder lacks it.
  Listing listing(const Kernel& kernel, CodeForm form);

 private:
  const std::string& text(const std::string& module, const char* extension);

  Path folder_;
  std::map<std::string, std::string> texts_;
  std::map<std::string, std::map<std::string, Listing>> sass_;
};

// A unified diff of at most `most_lines`, with each line's origin where that changes; "" if they are equal.
std::string unified_diff(const Listing& before, const Listing& after, size_t most_lines);

// For the kernels that differ from the baseline's: their SASS where it was disassembled, else their PTX.
std::vector<KernelDiff> kernel_diffs(const Run& run);

}  // namespace cubench
