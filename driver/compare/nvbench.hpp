// NVBench's results, in JSON, with the sample files beside it.
#pragma once

#include "compare/file_parts.hpp"

namespace cubench {

class NvbenchReader {
 public:
  explicit NvbenchReader(Path file) : file_(std::move(file)) {}

  // Most of a state's two dozen summaries need not be held while the rest of its benchmark is parsed.
  static bool is_needless(const Json& object);

  // One element of "benchmarks".
  void add(const Json& entry);
  void finish(const Json& devices, Results& results);

 private:
  void add_state(const Json& entry, const Json& state);
  void read_summaries(const Json& summaries, Case& result);
  [[nodiscard]] Sample read_samples(const Path& name) const;
  void refine(Timing& timing, const Sample& samples);

  Path file_;
  Namer namer_;
  Strings devices_;
  std::vector<Case> cases_;
  size_t unread_ = 0;
  bool knows_a_summary_ = false;
};

}  // namespace cubench
