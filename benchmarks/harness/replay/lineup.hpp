// Every build of one kernel, loaded and ready to be launched from one checkpoint.
#pragma once

#include <numeric>

#include "instance.hpp"
#include "session.hpp"

namespace cubench::replay {

// The first is the baseline's. It is loaded anew like the others, so that all are treated alike, and so
// that what only replay makes differ shows in it too.
struct Build {
  Side* side;  // null for the baseline
  const tracer::Cubin* cubin;
  std::vector<SharedVariable> variables{};
  std::unique_ptr<Instance> instance{};

  [[nodiscard]] int variant() const { return side != nullptr ? side->variant : kNoVariant; }
};

class Lineup {
 public:
  Lineup(Session& its_session, Workspace& its_workspace, Checkpoint& its_checkpoint, Task& its_task,
         tracer::Launch& its_launch)
      : session(its_session),
        workspace(its_workspace),
        checkpoint(its_checkpoint),
        task(its_task),
        launch(its_launch) {}

  Session& session;
  Workspace& workspace;
  Checkpoint& checkpoint;
  Task& task;
  tracer::Launch& launch;
  std::vector<Build> builds;
  bool is_poisoned = false;  // the memory is

  void enter_builds() {
    builds.push_back({nullptr, launch.function->record->cubin});
    for (Side& side : task.sides) {
      if (!side.is_out) builds.push_back({&side, &session.cubin(side.cubin_file)});
    }
    checkpoint.rewind();
    const Clock::time_point start = Clock::now();
    for_each_build([&](Build& build) {
      build.variables =
          share_variables(workspace, session.orders, checkpoint, *launch.function, *build.cubin);
      load(build);
    });
    load_time_ = Clock::now() - start;
  }

  // Where code lies can move a short kernel's time, so each round draws the places anew, if that is quick.
  void reload() {
    constexpr Seconds kQuick{5e-3};
    if (load_time_ > kQuick) return;
    checkpoint.rewind();
    workspace.await(task.patience);
    for (Build& build : builds) build.instance.reset();
    const Clock::time_point start = Clock::now();
    for_each_build([&](Build& build) { load(build); });
    load_time_ = Clock::now() - start;
  }

  void queue(const Build& build, bool is_cold) {
    checkpoint.rewind();
    build.instance->take_variables();
    if (is_cold) workspace.empty_l2();
    build.instance->launch(launch);
  }

  std::vector<size_t> random_order() {
    std::vector<size_t> order(builds.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), session.random);
    return order;
  }

  // Nothing may be unloaded while a kernel hangs, so the process ends from here.
  template <class Work>
  void guarded(Work work) {
    try {
      work();
    } catch (const Hang&) {
      abort(Obstacle::hung);
    } catch (const Damage&) {
      abort(Obstacle::too_large);
    } catch (const tracer::DriverError&) {
      if (CUBENCH_TRY(cuStreamSynchronize, workspace.stream) != CUDA_SUCCESS) abort(Obstacle::faulted);
      throw Refusal{Obstacle::other_interface};
    }
  }

  // Only a variant is dropped; what stops the baseline stops the task.
  template <class Work>
  void for_each_build(Work work) {
    for (const size_t i : random_order()) {
      Build& build = builds[i];
      suspect_ = build.variant();
      try {
        guarded([&] { work(build); });
      } catch (const Refusal& refusal) {
        if (build.side == nullptr) throw;
        build.side->is_out = true;
        session.journal.write("obstacle", task.id, build.variant(), refusal.obstacle);
      }
    }
    suspect_ = kNoVariant;
    drop_those_out();
  }

  void drop_those_out() {
    const auto is_out = [](const Build& build) { return build.side != nullptr && build.side->is_out; };
    builds.erase(std::remove_if(builds.begin(), builds.end(), is_out), builds.end());
  }

 private:
  // What a kernel does on poisoned memory is not held against it.
  [[noreturn]] void abort(Obstacle obstacle) {
    session.abort(task, suspect_, is_poisoned ? Obstacle::none : obstacle);
  }

  void load(Build& build) {
    const std::string& name = build.side != nullptr ? build.side->name : launch.function->name;
    build.instance =
        std::make_unique<Instance>(workspace, *launch.function, *build.cubin, name, build.variables);
  }

  int suspect_ = kNoVariant;  // whose launch is the only one that runs
  Seconds load_time_{};
};

}  // namespace cubench::replay
