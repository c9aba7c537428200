// One process of a harness program, spoken to as protocol.hpp describes.
#pragma once

#include "measure/method.hpp"

namespace cubench {

// A request for some launches of one case.
struct Slice {
  std::string name;
  std::int64_t launches = 0;        // 0: the harness chooses
  bool one_stream = false;          // as its earlier trials show
  int repeats = 1;                  // in turn with the other variants; the round's time is their mean
  std::optional<size_t> variant{};  // among those that the process has loaded
};

class HarnessProgram {
 public:
  // Starts it. No wait lasts beyond `deadline`: OutOfTime is thrown instead.
  HarnessProgram(Command command, Clock::time_point deadline);

  // Its timer, once it has a context; "" if it ended first.
  const std::string& await_ready();
  // A GPU fault spoils a process for good, so the case after one gets a new process.
  CaseResult take(const Slice& slice, std::uint64_t seed);
  // Ends the requests, and returns the libraries that it loaded. It keeps its context until `let_go`.
  Strings conclude();

  [[nodiscard]] const Strings& libraries() const { return libraries_; }
  [[nodiscard]] bool holds_context() const { return !timer_.empty(); }
  void let_go() { process_->close_input(); }
  Finished finish();

 private:
  Strings next_message();
  std::string cause_of_end();

  Command command_;
  Clock::time_point deadline_;
  std::optional<Process> process_;
  std::string timer_;
  std::string start_failure_;
  bool used_ = false;
  Strings libraries_;
};

}  // namespace cubench
