// Differences in kernels' code, from the files in the run folder. Nothing is executed.
#pragma once

#include <mutex>

#include "inspect/sass.hpp"
#include "model/run.hpp"
#include "model/table.hpp"

namespace cubench {

enum class CodeForm { sass, ptx };

// Reads each module of a run folder once, for any number of threads.
class CodeReader {
 public:
  explicit CodeReader(Path folder) : folder_(std::move(folder)) {}
  // Without register numbers or addresses; empty where the folder lacks it.
  Listing listing(const Kernel& kernel, CodeForm form);

 private:
  struct File {
    std::string text;
    std::map<std::string, std::string_view> kernels;
    std::map<std::string, std::string> sources;
  };

  const File& file(const std::string& module, CodeForm form);

  Path folder_;
  std::mutex mutex_;
  std::map<std::pair<std::string, CodeForm>, File> files_;
};

// A unified diff of at most `most_lines`, with each line's origin where that changes; "" if they are equal.
std::string unified_diff(const Listing& before, const Listing& after, size_t most_lines);

// For the kernels that differ from the baseline's: their SASS where it was disassembled, else their PTX.
void add_kernel_diffs(const Run& run, Table& table);

}  // namespace cubench
