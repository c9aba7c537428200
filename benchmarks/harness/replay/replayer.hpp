// Holds the program at the chosen launches. Memory is saved before the program's own launch; after it, every
// build is replayed, and the memory is put back as that launch left it.
#pragma once

#include <fcntl.h>

#include <future>

#include "side_by_side.hpp"

namespace cubench::replay {

// A launch whose time has come.
struct DueVisit {
  size_t step;  // of the work that the program is about to queue
  Task* task;
  Visit visit;
  Count number;
};

// Keeps what replayed kernels print out of the program's output. A thread of the driver's prints it, so the
// stream cannot be locked, and what the program's other threads print meanwhile is lost too.
class Silence {
 public:
  Silence() {
    std::fflush(stdout);
    output_ = dup(STDOUT_FILENO);
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDOUT_FILENO);
    close(nowhere);
  }
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;
  ~Silence() {
    CUBENCH_TRY(cuCtxSynchronize);  // the driver prints what is left
    std::fflush(stdout);
    dup2(output_, STDOUT_FILENO);
    close(output_);
  }

 private:
  int output_;
};

class Replayer {
 public:
  Replayer(Orders& orders, const std::string& journal_file) : session_(orders, journal_file) {}

  [[nodiscard]] OwnActivity& activity() { return session_.activity; }

  // For what makes all further replay unsafe.
  void stop(Obstacle obstacle) {
    for (Task& task : session_.orders.tasks) {
      if (!task.visits.empty()) give_up(task, obstacle);
    }
  }

  // For the launch of that number. Where saving memory takes long, rounds move on to fewer launches.
  std::optional<DueVisit> due(const tracer::Launch& launch, Count number, size_t step) {
    constexpr int kFewestVisits = 4;
    // A visit takes about four times as long as its saving, and all of them may take a quarter of the
    // allowance.
    constexpr double kVisitsOverSavings = 16;
    const auto named = session_.orders.by_name.find(launch.function->name);
    if (named == session_.orders.by_name.end() || session_.orders.is_time_up()) return std::nullopt;
    Task& task = *named->second;
    if (task.is_over || task.visits.empty() || task.visits.begin()->first > number) return std::nullopt;
    const Visit visit = task.visits.extract(task.visits.begin()).mapped();
    const double progress =
        static_cast<double>(task.rounds_done) / std::max(task.rounds_done + task.rounds_left, 1);
    if (task.visits.empty() || task.visits_done < kFewestVisits ||
        task.spent_saving < task.allowance * progress / kVisitsOverSavings)
      return DueVisit{step, &task, visit, number};
    task.visits.begin()->second.rounds += visit.rounds;
    return std::nullopt;
  }

  // The same launch comes up again as the kernel's next one, a few times.
  void put_off(const std::vector<DueVisit>& visits, const Refusal& refusal) {
    constexpr int kMostSetbacks = 4;
    for (const DueVisit& due : visits) {
      Task& task = *due.task;
      if (refusal.is_lasting || ++task.setbacks > kMostSetbacks) {
        give_up(task, refusal.obstacle);
      } else {
        session_.journal.write("setback", task.id, refusal.obstacle);
        task.visits.try_emplace(due.number + 1, Visit{0, due.visit.expected}).first->second.rounds +=
            due.visit.rounds;
      }
    }
  }

  // Before the program's launch, while no other thread can queue work. False if the launch cannot be held.
  bool hold(CUcontext context, const tracer::Memory& memory, tracer::Graph work,
            std::vector<DueVisit> visits) {
    work_ = std::move(work);
    visits_ = std::move(visits);
    context_ = context;
    memory_ = &memory;
    return attempt([&] {
      if (!work_.is_whole) throw Refusal{Obstacle::graph};
      await_device(session_.orders.patience);
      began_ = Clock::now();
      cuptiGetTimestamp(&began_on_gpu_);
      workspace_ =
          &workspaces_.try_emplace(context, context, session_.orders, session_.activity).first->second;
      if (is_graph()) {
        checkpoint_.emplace(*workspace_, workspace_->stores[0], buffers_of(memory, context, graph_pointers()),
                            graph_writes_, true);
      } else {
        save_for(visits_[0], workspace_->stores[0], checkpoint_);
      }
      saving_ = Clock::now() - began_;
    });
  }

  // After the program's launch. Returns the span of the pause, on the GPU's clock.
  std::pair<std::uint64_t, std::uint64_t> resume(bool was_launched) {
    Clock::time_point launch_ended = Clock::now();
    attempt([&] {
      if (!was_launched) throw Refusal{Obstacle::not_reached, false};
      await_device(is_graph() ? session_.orders.patience : visits_[0].task->patience);
      launch_ended = Clock::now();
      checkpoint_->record_result(is_graph() ? graph_writes_ : visits_[0].task->writes);
      replay_and_restore();
    });
    checkpoint_.reset();
    // A nearly full device may need the memory for the program's next launch.
    attempt([&] {
      if (!is_device_stuck() && workspace_->saved_bytes() > spare_memory()) workspace_->release_memory();
    });
    const Seconds pause = saving_ + (Clock::now() - launch_ended);
    session_.journal.write("pause", pause.count());
    std::uint64_t now = 0;
    cuptiGetTimestamp(&now);
    return {began_on_gpu_, now};
  }

  // The program must find as much free memory as it would without replay.
  void make_room(CUcontext context, size_t wanted) {
    const auto workspace = workspaces_.find(context);
    if (workspace == workspaces_.end() || workspace->second.saved_bytes() == 0) return;
    if (wanted > spare_memory()) workspace->second.release_memory();
  }

  void forget(CUcontext context) { workspaces_.erase(context); }

 private:
  [[nodiscard]] bool is_graph() const { return work_.steps.at(0).node != nullptr; }

  void give_up(Task& task, Obstacle obstacle) {
    if (!std::exchange(task.is_over, true)) session_.journal.write("obstacle", task.id, kNoVariant, obstacle);
  }

  template <class Work>
  bool attempt(Work work) {
    try {
      work();
      return true;
    } catch (const Refusal& refusal) {
      put_off(visits_, refusal);
    } catch (const tracer::DriverError&) {  // such as a fault of the program's own, which it will meet too
      put_off(visits_, {Obstacle::not_reached, false});
    }
    return false;
  }

  [[nodiscard]] bool is_device_stuck() const {
    return waiter_.valid() && waiter_.wait_for(Seconds(0)) != std::future_status::ready;
  }

  // The work may be waiting for something that the program has yet to do. No call waits for a whole context
  // with a time limit, so another thread makes the call, and is left behind if it takes too long.
  void await_device(Seconds patience) {
    if (is_device_stuck()) throw Refusal{Obstacle::waits};
    std::packaged_task<CUresult()> wait([context = context_] {
      tracer::is_own_call = true;
      CUBENCH_TRY(cuCtxSetCurrent, context);
      return CUBENCH_TRY(cuCtxSynchronize);
    });
    waiter_ = wait.get_future();
    std::thread(std::move(wait)).detach();
    if (waiter_.wait_for(patience) != std::future_status::ready) throw Refusal{Obstacle::waits};
    tracer::check(waiter_.get());
  }

  tracer::Launch& launch_of(const DueVisit& due) {
    return std::get<tracer::Launch>(work_.steps[due.step].work);
  }

  void save_for(const DueVisit& due, Stores& stores, std::optional<Checkpoint>& checkpoint) {
    const tracer::Launch& launch = launch_of(due);
    if (launch.function->record->cubin == nullptr) throw Refusal{Obstacle::no_code};
    if (launch.function->record->cubin->launches_kernels) throw Refusal{Obstacle::device_launch};
    std::vector<Pointer> pointers;
    add_pointers(launch, due.task->arguments, pointers);
    checkpoint.emplace(*workspace_, stores, buffers_of(*memory_, context_, pointers), due.task->writes,
                       due.task->visits.empty());
  }

  [[nodiscard]] std::vector<Pointer> graph_pointers() const {
    std::vector<Pointer> pointers;
    for (const tracer::Step& step : work_.steps) {
      if (const auto* launch = std::get_if<tracer::Launch>(&step.work)) add_pointers(*launch, {}, pointers);
      if (const auto* copy = std::get_if<CUDA_MEMCPY3D>(&step.work))
        pointers.push_back({target_of(*copy), -1, {}});
      if (const auto* fill = std::get_if<CUDA_MEMSET_NODE_PARAMS>(&step.work))
        pointers.push_back({fill->dst, -1, {}});
    }
    return pointers;
  }

  [[nodiscard]] bool may_print() const {
    return std::any_of(work_.steps.begin(), work_.steps.end(), [](const tracer::Step& step) {
      const auto* launch = std::get_if<tracer::Launch>(&step.work);
      return launch != nullptr &&
             std::any_of(launch->function->cubins.begin(), launch->function->cubins.end(),
                         [](const tracer::Cubin* cubin) { return cubin->prints; });
    });
  }

  bool variant_may_print() {
    return std::any_of(visits_.begin(), visits_.end(), [&](const DueVisit& due) {
      return std::any_of(due.task->sides.begin(), due.task->sides.end(),
                         [&](const Side& side) { return session_.cubin(side.cubin_file).prints; });
    });
  }

  // From here on the program's memory is changed, so it is either restored or the process ends.
  void replay_and_restore() {
    std::optional<Silence> silence;
    if (may_print() || variant_may_print()) silence.emplace();
    const Task& first = *visits_[0].task;
    try {
      if (is_graph()) {
        walk_graph();
      } else {
        compare_builds(visits_[0], *checkpoint_, saving_);
      }
      checkpoint_->restore();
    } catch (const Hang&) {
      session_.abort(first, kNoVariant, Obstacle::hung);
    } catch (...) {
      session_.abort(first, kNoVariant, Obstacle::disturbed);
    }
  }

  void compare_builds(const DueVisit& due, Checkpoint& checkpoint, Seconds saving) {
    Task& task = *due.task;
    if (task.visits_done++ > 0) task.spent_saving += saving;  // the first includes setting up
    try {
      Lineup lineup(session_, *workspace_, checkpoint, task, launch_of(due));
      run_side_by_side(lineup, due.visit);
    } catch (const Refusal& refusal) {
      put_off({due}, refusal);
    }
    task.is_over =
        task.is_over || std::all_of(task.sides.begin(), task.sides.end(), std::mem_fn(&Side::is_out));
  }

  // Does the graph's work again, a step at a time, and stops at the chosen launches.
  void walk_graph() {
    checkpoint_->rewind();
    auto due = visits_.begin();
    for (size_t step = 0; due != visits_.end(); ++step) {
      if (step != due->step) {
        queue_step(work_.steps[step]);
      } else {
        visit_in_graph(*due++);
      }
    }
  }

  void visit_in_graph(const DueVisit& due) {
    std::optional<Checkpoint> checkpoint;
    bool was_launched = false;
    workspace_->await(session_.orders.patience);
    const Clock::time_point start = Clock::now();
    try {
      save_for(due, workspace_->stores[1], checkpoint);
      const Seconds saving = Clock::now() - start;
      queue_step(work_.steps[due.step]);
      was_launched = true;
      workspace_->await(due.task->patience);
      checkpoint->record_result(due.task->writes);
      compare_builds(due, *checkpoint, saving);
      checkpoint->restore();
    } catch (const Refusal& refusal) {
      put_off({due}, refusal);
      if (!was_launched) queue_step(work_.steps[due.step]);
    }
  }

  void queue_step(tracer::Step& step) {
    CUstream stream = workspace_->stream;
    if (auto* launch = std::get_if<tracer::Launch>(&step.work))
      queue_launch(*launch, launch->function->handle, stream);
    // A copy to ordinary host memory could not be undone, and no later step can read it.
    if (auto* copy = std::get_if<CUDA_MEMCPY3D>(&step.work);
        copy != nullptr && memory_->holding(target_of(*copy)) != nullptr)
      CUBENCH_CALL(cuMemcpy3DAsync, copy, stream);
    const auto* fill = std::get_if<CUDA_MEMSET_NODE_PARAMS>(&step.work);
    for (size_t row = 0; fill != nullptr && row < fill->height; ++row) {
      const CUdeviceptr start = fill->dst + (row * fill->pitch);
      if (fill->elementSize == 1) CUBENCH_CALL(cuMemsetD8Async, start, fill->value, fill->width, stream);
      if (fill->elementSize == 2) CUBENCH_CALL(cuMemsetD16Async, start, fill->value, fill->width, stream);
      if (fill->elementSize == 4) CUBENCH_CALL(cuMemsetD32Async, start, fill->value, fill->width, stream);
    }
  }

  Session session_;
  std::map<CUcontext, Workspace> workspaces_;
  std::unordered_set<Count> graph_writes_;
  std::future<CUresult> waiter_;

  // Of the launch that is held.
  tracer::Graph work_;
  std::vector<DueVisit> visits_;
  CUcontext context_ = nullptr;
  const tracer::Memory* memory_ = nullptr;
  Workspace* workspace_ = nullptr;
  std::optional<Checkpoint> checkpoint_;
  Clock::time_point began_;
  std::uint64_t began_on_gpu_ = 0;
  Seconds saving_{};
};

}  // namespace cubench::replay
