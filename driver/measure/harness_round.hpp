// Rounds of harness programs. Making a context is most of a round's cost, and several are made sooner
// together than apart, so processes are started some rounds ahead. Each is still fresh, and idle but for its
// turn.
#pragma once

#include <deque>
#include <memory>
#include <span>

#include "measure/harness_program.hpp"

namespace cubench {

class HarnessRounds {
 public:
  HarnessRounds() = default;
  HarnessRounds(const HarnessRounds&) = delete;
  HarnessRounds& operator=(const HarnessRounds&) = delete;
  ~HarnessRounds();

  // `ahead` rounds, this one among them, are sure to be taken. Returns false, having measured nothing, if a
  // program cannot use the tracer.
  bool take(Round& round, size_t ahead);

 private:
  using Programs = std::deque<std::unique_ptr<HarnessProgram>>;

  bool start(const Round& round, std::span<Turn> turns, size_t each);
  void measure(const Round& round, std::span<Turn> turns);
  [[nodiscard]] std::vector<HarnessProgram*> all_programs() const;

  std::map<const Site*, Programs> waiting_;
  Programs spent_;        // tearing a context down uses the GPU, so they wait for the next start
  Seconds start_time_{};  // of one process
};

}  // namespace cubench
