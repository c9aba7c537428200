#include <deque>

#include "base/format.hpp"
#include "measure/protocol.hpp"
#include "measure/round.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

// Starting them together overlaps what little of start-up is not serial. Each holds a context meanwhile.
constexpr size_t kMostWaiting = 8;

// The program of one turn.
class Conversation {
 public:
  Conversation(const Round& round, Turn& turn, const Command& command)
      : round_(round), turn_(turn), command_(command) {
    process_.emplace(command_, true);
  }

  // The program's timer, or "" if it ended first.
  std::string await_ready() {
    const Strings fields = next_message();
    return fields.size() == 2 && fields[0] == "ready" ? fields[1] : "";
  }

  // A fault spoils a process for good, so the cases after it get a new one.
  void take_slices(const std::string& timer) {
    bool ready = !timer.empty();
    while (ready && converse() && answered() < turn_.slices.size()) {
      finish();
      process_.emplace(command_, true);
      ready = await_ready() == timer;
    }
    if (answered() == turn_.slices.size()) return;
    const std::string cause = first_error(finish());
    while (answered() < turn_.slices.size())
      fail_next(cause.empty() ? "the program ended before its cases" : cause);
  }

  void let_go() { process_->close_input(); }

  Finished finish() {
    Finished finished = process_->finish();
    if (finished.failure.starts_with("timed out") && Clock::now() >= round_.deadline) throw OutOfTime{};
    return finished;
  }

 private:
  [[nodiscard]] size_t answered() const { return turn_.trial.results.size(); }

  void fail_next(const std::string& cause) {
    turn_.trial.results.push_back(without_time(turn_.slices[answered()].name, Status::failed, cause));
  }

  // Empty once the program has ended.
  Strings next_message() {
    process_->set_timeout(round_.command_for(turn_).timeout);
    while (const std::optional<std::string> line = process_->read_line()) {
      if (Strings fields = message_fields(*line); !fields.empty()) return fields;
    }
    return {};
  }

  void request(size_t slice) {
    const bool more = slice < turn_.slices.size();
    process_->send(
        more ? formatted("{} {} {}\n", round_.seed, turn_.slices[slice].launches, turn_.slices[slice].name)
             : "0 0 \n");
  }

  // Returns whether any case got a result.
  bool converse() {
    const size_t before = answered();
    bool begun = false;
    request(answered());
    for (Strings fields = next_message(); !fields.empty(); fields = next_message()) {
      if (fields[0] == "done") return answered() > before;
      if (fields[0] == "library" && fields.size() == 2) append_new(turn_.trial.libraries, fields[1]);
      if (fields[0] == "begin") begun = true;
      if (fields[0] != "result" || answered() == turn_.slices.size()) continue;
      CaseResult result = parse_result(fields);
      result.name = turn_.slices[answered()].name;
      turn_.trial.results.push_back(std::move(result));
      begun = false;
      request(answered());
    }
    if (begun && answered() < turn_.slices.size()) {
      Finished finished = finish();
      finished.output.clear();
      fail_next(finished.ok() ? "the program exited in the middle of the case" : first_error(finished));
    }
    return answered() > before;
  }

  const Round& round_;
  Turn& turn_;
  const Command& command_;
  std::optional<Process> process_;
};

std::vector<Command> commands_for(const Round& round) {
  // One hardware queue halves the time to make a context, and one stream cannot use more.
  const bool one_stream = std::all_of(round.turns.begin(), round.turns.end(),
                                      [](const Turn& turn) { return turn.site->build.one_stream; });
  std::vector<Command> commands;
  std::vector<Command*> pointers;
  commands.reserve(round.turns.size());
  for (const Turn& turn : round.turns) {
    Command& command = commands.emplace_back(round.command_for(turn));
    command.words.emplace_back("--cubench_trial");
    command.environment.erase("CUBENCH_TRACER");
    if (round.use_tracer) command.environment["CUBENCH_TRACER"] = turn.site->plain_name(kTracerFile);
    if (one_stream) command.environment.emplace("CUDA_DEVICE_MAX_CONNECTIONS", "1");
    pointers.push_back(&command);
  }
  equalize_environments(pointers);
  return commands;
}

}  // namespace

bool take_harness_round(Round& round) {
  const std::vector<Command> commands = commands_for(round);
  const size_t together = round.gpu == nullptr || round.gpu->shareable ? kMostWaiting : 1;
  for (size_t first = 0; first < round.turns.size(); first += together) {
    const Clock::time_point start = Clock::now();
    const size_t count = std::min(together, round.turns.size() - first);
    std::deque<Conversation> conversations;
    for (size_t i = first; i < first + count; ++i)
      conversations.emplace_back(round, round.turns[i], commands[i]);
    Strings timers;
    for (Conversation& conversation : conversations) timers.push_back(conversation.await_ready());
    if (round.use_tracer && has(timers, "events")) return false;
    for (size_t i = 0; i < count; ++i) {
      conversations[i].take_slices(timers[i]);
      round.turns[first + i].trial.gpu = round.monitor.read(count);
    }
    for (Conversation& conversation : conversations) conversation.let_go();
    for (Conversation& conversation : conversations) conversation.finish();
    for (size_t i = first; i < first + count; ++i)
      round.turns[i].trial.wall = since(start) / static_cast<double>(count);
  }
  return true;
}

}  // namespace cubench
