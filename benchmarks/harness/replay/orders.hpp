// What cubench asks of the tracer, and the journal in which replay answers. driver/measure/replay_orders.hpp
// and driver/measure/journal.hpp describe the files.
#pragma once

#include <chrono>
#include <deque>
#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <unordered_set>
#include <utility>

#include "../tracer/cubin.hpp"
#include "values.hpp"

namespace cubench::replay {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// Thrown to give up a launch.
struct Refusal {
  Obstacle obstacle;
  bool is_lasting = true;  // else a later launch may do
};

// One variant's build of a kernel.
struct Side {
  int variant = 0;
  float tolerance = 0;  // as in Leeway
  std::string name;
  std::string cubin_file;
  bool is_out = false;         // it could not be launched, or wrote something wrong
  std::vector<double> ratios;  // of its long rounds
};

struct ArgumentType {
  Element points_to = Element::opaque;
  bool is_pointer = false;
  bool is_writable = true;
};

// A launch to hold.
struct Visit {
  int rounds = 0;      // to time; its output is checked in any case
  Seconds expected{};  // its time in the first variant's own run
};

// The work on one kernel.
struct Task {
  int id = 0;
  Seconds allowance{};         // for more than the fewest launches
  Seconds patience{};          // with one launch
  bool may_end_early = false;  // once every variant shows a gross change
  bool may_poison = false;
  Leeway leeway;
  std::vector<ArgumentType> arguments;
  std::vector<Side> sides;
  std::map<Count, Visit> visits;  // by the launch's number; those that are left

  int rounds_left = 0;
  int rounds_done = 0;
  int visits_done = 0;
  int setbacks = 0;
  Seconds spent{};
  Seconds spent_saving{};
  double noises = 0;  // the sum, over the rounds, of how much one launch's time varies
  bool is_over = false;
  bool is_erratic = false;           // the baseline differs from itself by more than rounding
  std::unordered_set<Count> writes;  // the chunks that it was seen to change
};

struct Orders {
  bool records = false;  // launches, code and copies, besides the times
  Seconds stop_at{};     // on Clock; when to write the trace of a program that is still running
  double threshold = 0.01;
  Seconds patience{};  // with all the work that the program has queued
  Count seed = 0;
  std::vector<std::string> helpers;                         // kernels.cu, for each architecture
  std::map<std::string, std::string, std::less<>> aliases;  // variables' names, as all variants share them
  std::deque<Task> tasks;
  std::map<std::string, Task*> by_name;  // the baseline's

  // Replay must leave time to write the trace.
  [[nodiscard]] bool is_time_up() const {
    constexpr Seconds kMargin{0.1};
    return stop_at.count() > 0 && Clock::now().time_since_epoch() + kMargin > stop_at;
  }

  explicit Orders(const std::string& file) {
    std::ifstream in(file);
    for (std::string line; std::getline(in, line);) {
      std::istringstream fields(line);
      fields.imbue(std::locale::classic());
      read_line(fields);
    }
  }

 private:
  static Seconds read_time(std::istream& in) {
    double seconds = 0;
    in >> seconds;
    return Seconds(seconds);
  }

  static std::string read_rest(std::istream& in) {
    std::string rest;
    std::getline(in >> std::ws, rest);
    return rest;
  }

  void read_line(std::istream& in) {
    std::string kind;
    std::string name;
    in >> kind;
    if (kind == "record") records = true;
    if (kind == "stop") stop_at = read_time(in);
    if (kind == "replay" && in >> threshold >> seed) patience = read_time(in);
    if (kind == "helpers") helpers.push_back(read_rest(in));
    if (kind == "alias" && in >> name) aliases[name] = read_rest(in);
    if (kind == "kernel") tasks.emplace_back();
    if (!tasks.empty()) read_into(tasks.back(), kind, in);
  }

  void read_into(Task& task, const std::string& kind, std::istream& in) {
    if (kind == "kernel") {
      Leeway& leeway = task.leeway;
      in >> task.id >> leeway.f16 >> leeway.bf16 >> leeway.f32 >> leeway.f64 >> leeway.atomics >>
          task.may_end_early >> task.may_poison;
      task.allowance = read_time(in);
      task.patience = read_time(in);
    } else if (kind == "name") {
      by_name[read_rest(in)] = &task;
    } else if (kind == "argument") {
      int element = 0;
      ArgumentType& type = task.arguments.emplace_back();
      in >> element >> type.is_pointer >> type.is_writable;
      type.points_to = static_cast<Element>(element);
    } else if (kind == "side") {
      Side& side = task.sides.emplace_back();
      in >> side.variant >> side.tolerance >> side.name;
      side.cubin_file = read_rest(in);
    } else if (kind == "visit") {
      Count number = 0;
      Visit visit;
      in >> number >> visit.rounds;
      visit.expected = read_time(in);
      task.visits[number] = visit;
      task.rounds_left += visit.rounds;
    }
  }
};

// Stands for the baseline, or for every variant, where a journal line names one.
constexpr int kNoVariant = -1;

// Each line is written at once, since the process may not live to its end.
class Journal {
 public:
  explicit Journal(const std::string& file) : out_(file) { out_.imbue(std::locale::classic()); }

  template <class... Fields>
  void write(const char* kind, const Fields&... fields) {
    out_ << kind;
    ((out_ << '\t' << printable(fields)), ...);
    out_ << '\n' << std::flush;
  }

 private:
  template <class Field>
  static auto printable(const Field& field) {
    if constexpr (std::is_enum_v<Field>) {
      return static_cast<int>(field);
    } else {
      return field;
    }
  }

  std::ofstream out_;
};

}  // namespace cubench::replay
