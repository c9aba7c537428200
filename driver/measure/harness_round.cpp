#include "measure/harness_round.hpp"

#include <random>

#include "measure/slices.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

// One hardware queue halves the time to make a context, and one stream cannot use more.
bool needs_one_queue(const Turn& turn) {
  return turn.site->build.one_stream || std::all_of(turn.slices.begin(), turn.slices.end(),
                                                    [](const Slice& slice) { return slice.one_stream; });
}

std::map<const Site*, Command> commands_for(const Round& round) {
  const bool one_queue = std::all_of(round.turns.begin(), round.turns.end(), needs_one_queue);
  std::map<const Site*, Command> commands;
  std::vector<Command*> pointers;
  for (const Turn& turn : round.turns) {
    Command& command = commands[turn.site] = turn.site->command;
    command.words.emplace_back("--cubench_trial");
    command.environment.erase("CUBENCH_TRACER");
    if (round.use_tracer) command.environment["CUBENCH_TRACER"] = turn.site->plain_name(kTracerFile);
    if (one_queue) command.environment.emplace("CUDA_DEVICE_MAX_CONNECTIONS", "1");
    pointers.push_back(&command);
  }
  equalize_environments(pointers);
  return commands;
}

// A case's first slice shows its noise, and is taken again if it was too short for that.
CaseResult take_slice(HarnessProgram& program, Slice slice, const Round& round) {
  CaseResult result = program.take(slice, round.seed);
  if (slice.launches != 0 || result.status != Status::ok) return result;
  slice.launches = launches_for(result.time, result.noise, round.threshold, false);
  return slice.launches > 2 * result.launches ? program.take(slice, round.seed) : result;
}

}  // namespace

HarnessRounds::~HarnessRounds() {
  for (HarnessProgram* program : all_programs()) program->let_go();
}

std::vector<HarnessProgram*> HarnessRounds::all_programs() const {
  std::vector<HarnessProgram*> all;
  for (const auto& program : spent_) all.push_back(program.get());
  for (const auto& [site, programs] : waiting_) {
    for (const auto& program : programs) all.push_back(program.get());
  }
  return all;
}

bool HarnessRounds::start(const Round& round, std::span<Turn> turns, size_t each) {
  const Clock::time_point begun = Clock::now();
  for (HarnessProgram* program : all_programs()) program->let_go();
  for (HarnessProgram* program : all_programs()) program->finish();
  spent_.clear();
  waiting_.clear();
  const std::map<const Site*, Command> commands = commands_for(round);
  for (size_t i = 0; i < each; ++i) {
    for (const Turn& turn : turns) {
      waiting_[turn.site].push_back(std::make_unique<HarnessProgram>(commands.at(turn.site), round.deadline));
    }
  }
  bool one_timer = true;
  for (HarnessProgram* program : all_programs()) {
    one_timer = (program->await_ready() != "events" || !round.use_tracer) && one_timer;
  }
  start_time_ = since(begun) / static_cast<double>(each * turns.size());
  return one_timer;
}

// Case by case, so that the two times of a pair are taken milliseconds apart.
void HarnessRounds::measure(const Round& round, std::span<Turn> turns) {
  const Clock::time_point begun = Clock::now();
  Strings names;
  std::vector<std::pair<Turn*, HarnessProgram*>> players;
  for (Turn& turn : turns) {
    for (const Slice& slice : turn.slices) append_new(names, slice.name);
    Programs& programs = waiting_[turn.site];
    players.emplace_back(&turn, spent_.emplace_back(std::move(programs.front())).get());
    programs.pop_front();
  }
  std::mt19937_64 random(round.seed);
  for (const std::string& name : names) {
    std::shuffle(players.begin(), players.end(), random);
    for (const auto& [turn, program] : players) {
      const auto slice = std::find_if(turn->slices.begin(), turn->slices.end(),
                                      [&](const Slice& one) { return one.name == name; });
      if (slice == turn->slices.end()) continue;
      turn->trial.results.push_back(take_slice(*program, *slice, round));
      if (slice + 1 != turn->slices.end()) continue;
      const std::vector<HarnessProgram*> all = all_programs();
      turn->trial.gpu = round.monitor.read(
          std::count_if(all.begin(), all.end(), std::mem_fn(&HarnessProgram::holds_context)));
    }
  }
  for (const auto& [turn, program] : players) {
    turn->trial.libraries = program->conclude();
    turn->trial.wall = start_time_ + (since(begun) / static_cast<double>(turns.size()));
  }
}

bool HarnessRounds::take(Round& round, size_t ahead) {
  const size_t together = round.gpu != nullptr ? round.gpu->most_contexts : 2;
  for (size_t first = 0; first < round.turns.size(); first += together) {
    const std::span<Turn> turns =
        std::span(round.turns).subspan(first, std::min(together, round.turns.size() - first));
    const bool ready = std::none_of(turns.begin(), turns.end(),
                                    [&](const Turn& turn) { return waiting_[turn.site].empty(); });
    // Until the cases are known to use one stream, a process is too dear to start early.
    const bool known = std::all_of(turns.begin(), turns.end(), [](const Turn& turn) {
      return needs_one_queue(turn) || turn.slices[0].launches != 0;
    });
    const size_t each = known ? std::max<size_t>(1, std::min(ahead, together / round.turns.size())) : 1;
    if (!ready && !start(round, turns, each)) return false;
    measure(round, turns);
  }
  return true;
}

}  // namespace cubench
