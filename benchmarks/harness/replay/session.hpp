// What all the replays of one process share.
#pragma once

#include <csignal>
#include <random>

#include "workspace.hpp"

namespace cubench::replay {

struct Session {
  Session(Orders& its_orders, const std::string& journal_file)
      : orders(its_orders), journal(journal_file), random(its_orders.seed) {}

  Orders& orders;
  Journal journal;
  OwnActivity activity;
  std::mt19937_64 random;
  std::map<std::string, tracer::Cubin> cubins;  // by file

  const tracer::Cubin& cubin(const std::string& file) {
    if (const auto found = cubins.find(file); found != cubins.end()) return found->second;
    std::ostringstream bytes;
    bytes << std::ifstream(file, std::ios::binary).rdbuf();
    return cubins.try_emplace(file, bytes.str()).first->second;
  }

  // Of the time that all tasks together are allowed, what is left for each round that is left.
  [[nodiscard]] Seconds spare_time_of_round() const {
    Seconds time{};
    int rounds = 0;
    for (const Task& task : orders.tasks) {
      time += task.allowance - task.spent - task.spent_saving;
      rounds += task.is_over ? 0 : task.rounds_left;
    }
    return time / std::max(rounds, 1);
  }

  // The context is lost, or the program's memory is. cubench runs the program again, without this task.
  [[noreturn]] void abort(const Task& task, int variant, Obstacle obstacle) {
    journal.write("abort", task.id, variant, obstacle);
    kill(getpid(), SIGKILL);
    std::abort();
  }
};

}  // namespace cubench::replay
