// What replay does at one launch: it compares what the builds write, and then times them.
#pragma once

#include "checking.hpp"
#include "timing.hpp"

namespace cubench::replay {

// It leaves the memory in any state.
inline void run_side_by_side(Lineup& lineup, const Visit& visit) {
  // The launches that check a long kernel are its first round too; a short one's are too cold for that.
  constexpr Seconds kLong{1e-3};
  const Clock::time_point start = Clock::now();
  Task& task = lineup.task;
  const bool changed_nothing = lineup.checkpoint.written().empty() && task.visits_done == 1;
  lineup.guarded([&] {
    lineup.enter_builds();
    OutputChecker checker(lineup);
    RoundTimer timer(lineup);
    const std::vector<double> first_times = checker.check_outputs();
    int rounds = lineup.builds.size() > 1 ? visit.rounds : 0;
    if (rounds > 0 && visit.expected > kLong && !first_times.empty() &&
        timer.slice(start) < 3 * visit.expected) {
      timer.write_round(visit, first_times);
      --rounds;
    }
    if (rounds > 0 && visit.expected <= kLong) timer.choose_cache_state(visit);
    for (; rounds > 0 && !task.is_over && !lineup.session.orders.is_time_up(); --rounds) {
      timer.write_round(visit, timer.time_round(visit, timer.slice(start)));
      if (rounds > 1) lineup.reload();
    }
    if (changed_nothing && std::exchange(task.may_poison, false)) checker.check_stores();
  });
  task.spent += Clock::now() - start;
}

}  // namespace cubench::replay
