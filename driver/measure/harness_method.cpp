#include "measure/harness_method.hpp"

#include <deque>
#include <random>
#include <span>

#include "measure/protocol.hpp"
#include "measure/shared_context.hpp"
#include "measure/slices.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

// One variant's part in a round, as slices.
struct Request {
  PendingTrial* pending;
  std::vector<Slice> slices;

  [[nodiscard]] const InstalledProgram* program() const { return pending->program; }
  // One hardware queue halves the time to make a context, and one stream cannot use more.
  [[nodiscard]] bool needs_one_queue() const {
    return program()->build.one_stream || std::ranges::all_of(slices, &Slice::one_stream);
  }
};

using Commands = std::map<const InstalledProgram*, Command>;

Commands commands_for(const std::vector<Request>& requests, bool use_tracer) {
  const bool one_queue = std::ranges::all_of(requests, &Request::needs_one_queue);
  Commands commands;
  std::vector<Command*> pointers;
  for (const Request& request : requests) {
    Command& command = commands[request.program()] = request.program()->command;
    command.words.emplace_back("--cubench_trial");
    command.environment.erase("CUBENCH_TRACER");
    if (use_tracer) command.environment["CUBENCH_TRACER"] = request.program()->plain_name(kTracerFile);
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
  slice.launches = launches_for(result.time, result.noise, round.threshold,
                                slice.variant ? kLongestSharedSlice : kLongestSlice, false);
  return slice.launches > 2 * result.launches ? program.take(slice, round.seed) : result;
}

// `result` is the mean of `earlier` slices.
void add_repeat(CaseResult& result, CaseResult next, int earlier) {
  if (next.status == Status::ok) {
    next.time = ((result.time * earlier) + next.time) / (earlier + 1);
    next.launches += result.launches;
  }
  result = std::move(next);
}

// Case by case, so that the two times of a pair are taken milliseconds apart. `finish` is called for each
// request after its last slice.
void take_slices(const Round& round, std::vector<std::pair<Request*, HarnessProgram*>> running,
                 const std::function<void(Request&)>& finish) {
  Strings names;
  for (const auto& [request, process] : running) {
    for (const Slice& slice : request->slices) append_new(names, slice.name);
  }
  std::mt19937_64 random(round.seed);
  for (const std::string& name : names) {
    std::shuffle(running.begin(), running.end(), random);
    for (int repeat = 0, repeats = 1; repeat < repeats; ++repeat) {
      for (const auto& [request, process] : running) {
        const auto slice = std::ranges::find(request->slices, name, &Slice::name);
        if (slice == request->slices.end()) continue;
        repeats = slice->repeats;
        std::vector<CaseResult>& results = request->pending->trial.results;
        if (repeat == 0) {
          results.push_back(take_slice(*process, *slice, round));
        } else if (results.back().status == Status::ok) {
          add_repeat(results.back(), take_slice(*process, *slice, round), repeat);
        }
        if (slice + 1 == request->slices.end()) finish(*request);
      }
      std::ranges::reverse(running);
    }
  }
}

bool was_timed_by_events(const std::vector<CaseRounds>& history) {
  return std::ranges::any_of(history, [](const CaseRounds& rounds) {
    return std::ranges::any_of(rounds.variants,
                               [](const Series& series) { return series.latest.timer == "events"; });
  });
}

bool is_listed(const CaseResult& result, const Build& build) {
  return has(build.cases, result.name) || has(build.full_cases, result.name);
}

// A case that a program lacks may have been in a source that did not compile.
void explain_absence(CaseResult& result, const Build& build) {
  if (result.status == Status::ok || is_listed(result, build)) return;
  for (const Compile& compile : build.compiles) {
    if (!compile.error.empty()) result.message = compile.source + " did not compile: " + compile.error;
  }
}

// Moves the ceilings to the machine, and fails what no card could have done.
void judge_results(PendingTrial& pending, Round& round) {
  std::erase_if(pending.trial.results, [&](const CaseResult& result) {
    if (!result.name.starts_with(kCeilingPrefix)) return false;
    if (result.status == Status::ok)
      round.machine.ceilings[result.name.substr(kCeilingPrefix.size())] =
          (result.bytes + result.flops) / result.time.count();
    return true;
  });
  const int gpus = pending.program->benchmark.multi_gpu ? round.machine.gpus : 1;
  for (CaseResult& result : pending.trial.results) {
    explain_absence(result, pending.program->build);
    const std::string impossible = round.gpu != nullptr ? beyond_limit(result, *round.gpu, gpus) : "";
    if (!impossible.empty()) result = without_time(result.name, Status::failed, impossible);
  }
}

class HarnessMethod : public Method {
 public:
  ~HarnessMethod() override { let_all_go(); }

  void take(Round& round) override {
    // A benchmark has one timer for all its variants and rounds, whatever other benchmarks can use.
    use_tracer_ = use_tracer_ && round.has_tracer && !was_timed_by_events(round.history);
    while (!take_in_one_context(round) && !take_with_one_timer(round)) {
      release_gpu();
      use_tracer_ = false;
    }
    for (PendingTrial& pending : round.trials) judge_results(pending, round);
    ++rounds_taken_;
  }

  void release_gpu() override {
    let_all_go();
    shared_.reset();
    spent_.clear();
    waiting_.clear();
  }

 private:
  using Processes = std::deque<std::unique_ptr<HarnessProgram>>;

  // The first round shows which ceilings are wanted. One that cannot be measured is not tried for ever.
  [[nodiscard]] bool is_among_first_rounds() const { return rounds_taken_ < 3; }

  std::vector<Request> requests_for(Round& round, bool shares_process) const {
    std::vector<Request> requests;
    for (PendingTrial& pending : round.trials) {
      pending.trial = {};
      requests.push_back({&pending, slices_for(pending.cases, round, shares_process)});
    }
    if (is_among_first_rounds())
      std::ranges::move(missing_ceilings(round), std::back_inserter(requests.at(0).slices));
    return requests;
  }

  // False where the variants cannot share a process. Whatever fails there is tried again in processes of
  // their own, since one variant may have harmed another.
  bool take_in_one_context(Round& round) {
    const bool has_peers = round.trials[0].program->benchmark.multi_gpu && round.machine.gpus > 1;
    if (!may_share_ || round.run.plan.settings.method == MethodChoice::process || round.trials.size() < 2 ||
        has_peers)
      return false;
    std::vector<Request> requests = requests_for(round, true);
    const auto is_loaded = [&](const Request& request) { return has(loaded_, request.program()); };
    if (!shared_ || !std::ranges::all_of(requests, is_loaded)) may_share_ = start_shared(round, requests);
    if (may_share_) measure_shared(round, requests);
    const auto has_failure = [](const PendingTrial& pending) {
      return std::ranges::any_of(pending.trial.results, [&](const CaseResult& result) {
        return result.status == Status::failed && is_listed(result, pending.program->build);
      });
    };
    may_share_ = may_share_ && std::ranges::none_of(round.trials, has_failure);
    // What stays open for long gets another process, with its code and its memory in other places.
    constexpr Seconds kLifeOfProcess{3};
    if (!may_share_ || since(shared_since_) > kLifeOfProcess) release_gpu();
    return may_share_;
  }

  bool start_shared(const Round& round, const std::vector<Request>& requests) {
    const Clock::time_point begun = Clock::now();
    release_gpu();
    loaded_.clear();
    for (const Request& request : requests) loaded_.push_back(request.program());
    const std::optional<SharedContext> context = shared_context_for(round.run, loaded_);
    if (!context) return false;
    Command command = commands_for(requests, use_tracer_).at(loaded_[0]);
    append(command.words, context->libraries);
    command.environment["LD_LIBRARY_PATH"] = context->library_path;
    other_memory_ = round.monitor.read().other_memory;
    shared_ = std::make_unique<HarnessProgram>(command, round.deadline);
    const std::string& timer = shared_->await_ready();
    use_tracer_ = use_tracer_ && timer != "events";
    start_time_ = since(begun);
    shared_since_ = begun;
    return !timer.empty();
  }

  void measure_shared(const Round& round, std::vector<Request>& requests) {
    const Clock::time_point begun = Clock::now();
    std::vector<std::pair<Request*, HarnessProgram*>> running;
    for (Request& request : requests) {
      for (Slice& slice : request.slices)
        slice.variant = std::ranges::find(loaded_, request.program()) - loaded_.begin();
      running.emplace_back(&request, shared_.get());
    }
    take_slices(round, running, [](Request& /*finished*/) {});
    const GpuState state = gpu_state(round);
    const Seconds wall =
        (std::exchange(start_time_, Seconds{}) + since(begun)) / static_cast<double>(requests.size());
    // What lies in the run's folder is some variant's own, and each trial gets its own from its program.
    Strings libraries = shared_->libraries();
    std::erase_if(libraries, [&](const std::string& file) {
      return is_within(real_path(file), real_path(round.run.folder));
    });
    for (const Request& request : requests) {
      Trial& trial = request.pending->trial;
      trial.gpu = state;
      trial.wall = wall;
      trial.libraries = libraries;
      trial.shared_context = true;
    }
  }

  // False if a program cannot use the tracer.
  bool take_with_one_timer(Round& round) {
    std::vector<Request> requests = requests_for(round, false);
    const size_t together = round.gpu != nullptr ? round.gpu->most_contexts : 2;
    for (size_t first = 0; first < requests.size(); first += together) {
      const std::span<Request> batch =
          std::span(requests).subspan(first, std::min(together, requests.size() - first));
      const bool is_ready = std::ranges::none_of(
          batch, [&](const Request& request) { return waiting_[request.program()].empty(); });
      // Until the cases are known to use one stream, a process is too dear to start early.
      const bool is_known = std::ranges::all_of(batch, [](const Request& request) {
        return request.needs_one_queue() || request.slices[0].launches != 0;
      });
      const size_t each =
          is_known ? std::max<size_t>(1, std::min(round.rounds_ahead, together / requests.size())) : 1;
      if (!is_ready && !start(round, commands_for(requests, use_tracer_), batch, each)) return false;
      measure(round, batch);
    }
    return true;
  }

  [[nodiscard]] std::vector<HarnessProgram*> all_processes() const {
    std::vector<HarnessProgram*> all;
    if (shared_) all.push_back(shared_.get());
    for (const auto& process : spent_) all.push_back(process.get());
    for (const auto& [program, processes] : waiting_) {
      for (const auto& process : processes) all.push_back(process.get());
    }
    return all;
  }

  void let_all_go() {
    for (HarnessProgram* process : all_processes()) process->let_go();
  }

  // Starts `each` processes for every request. False if they do not all have the timer that was asked for.
  bool start(const Round& round, const Commands& commands, std::span<Request> batch, size_t each) {
    const Clock::time_point begun = Clock::now();
    let_all_go();
    for (HarnessProgram* process : all_processes()) process->finish();
    release_gpu();
    other_memory_ = round.monitor.read().other_memory;
    for (size_t i = 0; i < each; ++i) {
      for (const Request& request : batch)
        waiting_[request.program()].push_back(
            std::make_unique<HarnessProgram>(commands.at(request.program()), round.deadline));
    }
    bool one_timer = true;
    for (HarnessProgram* process : all_processes())
      one_timer = (process->await_ready() != "events" || !use_tracer_) && one_timer;
    start_time_ = since(begun) / static_cast<double>(each * batch.size());
    return one_timer;
  }

  [[nodiscard]] GpuState gpu_state(const Round& round) const {
    GpuState state =
        round.monitor.read(std::ranges::count_if(all_processes(), &HarnessProgram::holds_context));
    state.other_memory = other_memory_;
    return state;
  }

  void measure(const Round& round, std::span<Request> batch) {
    const Clock::time_point begun = Clock::now();
    std::vector<std::pair<Request*, HarnessProgram*>> running;
    for (Request& request : batch) {
      Processes& processes = waiting_[request.program()];
      running.emplace_back(&request, spent_.emplace_back(std::move(processes.front())).get());
      processes.pop_front();
    }
    take_slices(round, running, [&](Request& finished) { finished.pending->trial.gpu = gpu_state(round); });
    for (const auto& [request, process] : running) {
      request->pending->trial.libraries = process->conclude();
      request->pending->trial.wall = start_time_ + (since(begun) / static_cast<double>(batch.size()));
    }
  }

  std::unique_ptr<HarnessProgram> shared_;
  std::vector<const InstalledProgram*> loaded_;  // by it
  bool may_share_ = true;
  Clock::time_point shared_since_;

  std::map<const InstalledProgram*, Processes> waiting_;
  Processes spent_;       // tearing a context down uses the GPU, so they wait for the next start
  Seconds start_time_{};  // of one process
  std::uint64_t other_memory_ = 0;
  bool use_tracer_ = true;
  int rounds_taken_ = 0;
};

}  // namespace

std::unique_ptr<Method> harness_method() {
  return std::make_unique<HarnessMethod>();
}

}  // namespace cubench
