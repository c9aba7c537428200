// Follows the program's calls to the driver: its launches, its graphs, its memory and what it copies back.
// Where there are orders to replay, it hands the chosen launches to the Replayer.
#pragma once

#include <shared_mutex>

#include "../replay/replayer.hpp"
#include "memory_calls.hpp"

namespace cubench::tracer {

class Recorder {
 public:
  using AddPause = void (*)(std::uint64_t start, std::uint64_t end);

  Recorder(replay::Orders& orders, const std::string& journal_file, AddPause add_pause)
      : patience_(orders.patience), add_pause_(add_pause) {
    if (!orders.tasks.empty()) replayer_.emplace(orders, journal_file);
  }

  // False if the activity is the program's.
  bool takes(const CubenchActivity& activity) { return replayer_ && replayer_->activity().take(activity); }

  void enter(Call call, const CUpti_CallbackData& data) {
    std::optional<Held> held;
    try {
      if (is_launch(call) && (captures_ == 0 || !is_capturing(stream_of_launch(call, data))))
        held = count_launches(call, data);
    } catch (const DriverError&) {
      held.reset();  // a launch that is about to fail, or one that the driver cannot describe
    }
    if (!replayer_ || call == Call::wait) return;
    if (held && hold(data.context, std::move(*held))) return;
    gate_.lock_shared();
    make_room(call, data);
  }

  void leave(Call call, const CUpti_CallbackData& data) {
    const bool succeeded = *static_cast<const CUresult*>(data.functionReturnValue) == CUDA_SUCCESS;
    if (std::exchange(is_holding, false)) {
      const std::lock_guard lock(mutex_);
      is_replaying = true;
      const auto [start, end] = replayer_->resume(succeeded);
      is_replaying = false;
      add_pause_(start, end);
      gate_.unlock();
      return;
    }
    try {
      if (succeeded || call == Call::end_capture) note_graphs(call, data);
      if (succeeded && !is_launch(call)) note_memory(call, data);
    } catch (const DriverError&) {
      stop_replay(Obstacle::graph);
    }
    if (replayer_ && call != Call::wait) gate_.unlock_shared();
  }

  // The driver may hold a lock of its own during these two, so they only leave word for function_of.
  void add_cubin(const CUpti_ModuleResourceData& module) {
    const std::lock_guard lock(news_mutex_);
    new_cubins_.emplace_back(module.pCubin, module.cubinSize);
  }
  void note_unloading() { was_module_unloaded_ = true; }

  void forget_context(CUcontext context) {
    const std::lock_guard lock(mutex_);
    kernels_.forget_handles();
    downloads_.forget_awaited();
    memory_.remove_if([&](const Region& region) { return region.context == context; });
    if (replayer_) replayer_->forget(context);
  }

  // Files that it writes have names that start with `stem`.
  void write(std::ostream& out, const std::string& stem) {
    const std::lock_guard lock(mutex_);
    out << "recorded\n";
    kernels_.write(out, stem);
    downloads_.write(out, stem);
  }

 private:
  struct Held {
    Graph work;
    std::vector<replay::DueVisit> visits;
  };

  static inline thread_local bool is_holding = false;

  static bool is_launch(Call call) {
    return call == Call::launch || call == Call::launch_ex || call == Call::launch_cooperative ||
           call == Call::launch_graph;
  }

  static CUstream stream_of_launch(Call call, const CUpti_CallbackData& data) {
    return meant_stream(call == Call::launch_ex      ? given<cuLaunchKernelEx_params>(data).config->hStream
                        : call == Call::launch_graph ? given<cuGraphLaunch_params>(data).hStream
                                                     : given<cuLaunchKernel_params>(data).hStream,
                        data);
  }

  void stop_replay(Obstacle obstacle) {
    const std::lock_guard lock(mutex_);
    if (replayer_) replayer_->stop(obstacle);
  }

  // Which one was unloaded is not told, so all are forgotten, and found again as their kernels are launched.
  void forget_modules() {
    kernels_.forget_handles();
    memory_.remove_if([](const Region& region) { return region.module != nullptr; });
  }

  const Function& function_of(CUcontext context, CUfunction handle) {
    {
      const std::lock_guard lock(mutex_);
      if (was_module_unloaded_.exchange(false)) forget_modules();
      if (const Function* known = kernels_.known(context, handle)) return *known;
    }
    Function described = Kernels::describe(handle);
    const std::lock_guard lock(mutex_);
    {
      const std::lock_guard news(news_mutex_);
      for (std::string& bytes : std::exchange(new_cubins_, {})) kernels_.add_cubin(std::move(bytes));
    }
    const Function& function = kernels_.add(context, handle, std::move(described));
    if (replayer_) note_module(context, function);
    return function;
  }

  void note_module(CUcontext context, const Function& function) {
    for (const Cubin* cubin : function.cubins) {
      // What is on the device's heap cannot be saved, and any kernel may be handed a pointer to it.
      if (cubin->uses_heap) replayer_->stop(Obstacle::device_heap);
      for (const auto& [name, variable] : cubin->variables) {
        if (const std::optional<DeviceRange> range = find_variable(function.module, name))
          memory_.add({range->address, range->bytes, Region::Kind::device, context, name, function.module});
      }
    }
  }

  // cuLaunchCooperativeKernel's parameters are cuLaunchKernel's without the last.
  void read_launch(Call call, const CUpti_CallbackData& data, Launch& launch) {
    launch.attributes.clear();
    if (call == Call::launch_ex) {
      const auto& ex = given<cuLaunchKernelEx_params>(data);
      launch.function = &function_of(data.context, ex.f);
      launch.config = *ex.config;
      for (unsigned i = 0; i < ex.config->numAttrs; ++i) launch.add_attribute(ex.config->attrs[i]);
      return launch.set_arguments(ex.kernelParams, ex.extra);
    }
    const auto& plain = given<cuLaunchKernel_params>(data);
    launch.function = &function_of(data.context, plain.f);
    launch.config = {plain.gridDimX,  plain.gridDimY,       plain.gridDimZ, plain.blockDimX, plain.blockDimY,
                     plain.blockDimZ, plain.sharedMemBytes, nullptr,        nullptr,         0};
    launch.set_arguments(plain.kernelParams, call == Call::launch ? plain.extra : nullptr);
    if (call == Call::launch) return;
    CUlaunchAttribute& cooperative = launch.attributes.emplace_back();
    cooperative.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    cooperative.value.cooperative = 1;
  }

  // Returns the work if any of it is to be replayed.
  std::optional<Held> count_launches(Call call, const CUpti_CallbackData& data) {
    Graph single;
    if (call != Call::launch_graph) {
      single.steps.push_back({nullptr, Launch{}});
      read_launch(call, data, std::get<Launch>(single.steps[0].work));
    }
    const std::lock_guard lock(mutex_);
    const Graph& work =
        call == Call::launch_graph ? graphs_[given<cuGraphLaunch_params>(data).hGraph] : single;
    std::vector<replay::DueVisit> visits;
    for (size_t step = 0; step < work.steps.size(); ++step) {
      const auto* launch = std::get_if<Launch>(&work.steps[step].work);
      if (launch == nullptr) continue;
      const Count number = Kernels::count(*launch);
      if (const auto due = replayer_ ? replayer_->due(*launch, number, step) : std::nullopt)
        visits.push_back(*due);
    }
    return visits.empty() ? std::nullopt : std::optional(Held{work, std::move(visits)});
  }

  bool hold(CUcontext context, Held held) {
    const bool is_alone = gate_.try_lock_for(patience_);
    const std::lock_guard lock(mutex_);
    if (!is_alone) {
      replayer_->put_off(held.visits, {Obstacle::waits});
      return false;
    }
    // Waiting for the device would end a capture.
    if (captures_ > 0) replayer_->put_off(held.visits, {Obstacle::graph, false});
    is_replaying = true;
    is_holding =
        captures_ == 0 && replayer_->hold(context, memory_, std::move(held.work), std::move(held.visits));
    is_replaying = false;
    if (!is_holding) gate_.unlock();
    return is_holding;
  }

  void make_room(Call call, const CUpti_CallbackData& data) {
    const bool has_size =
        call == Call::allocate || call == Call::allocate_async || call == Call::allocate_managed;
    if (!has_size && call != Call::allocate_pitched && call != Call::allocate_other &&
        call != Call::ask_free_memory)
      return;
    const std::lock_guard lock(mutex_);
    try {
      if (captures_ == 0)
        replayer_->make_room(data.context, has_size ? given<cuMemAlloc_v2_params>(data).bytesize : SIZE_MAX);
    } catch (const DriverError&) {
      return;  // the program's own call meets it too
    }
  }

  // Every kind of instantiation, and of update, has the executable graph first, and then the graph or the
  // node.
  void note_graphs(Call call, const CUpti_CallbackData& data) {
    const FindFunction find = [&](CUfunction handle) -> const Function& {
      return function_of(data.context, handle);
    };
    if (call == Call::begin_capture) ++captures_;
    if (call == Call::end_capture && captures_ > 0) --captures_;
    if (call == Call::instantiate || call == Call::update_graph) {
      const auto& update = given<cuGraphExecUpdate_v2_params>(data);
      Graph graph = read_graph(update.hGraph, find);
      const std::lock_guard lock(mutex_);
      graphs_[call == Call::instantiate ? *given<cuGraphInstantiateWithFlags_params>(data).phGraphExec
                                        : update.hGraphExec] = std::move(graph);
    }
    if (call != Call::update_kernel_node && call != Call::update_other_node && call != Call::destroy_graph)
      return;
    const auto& update = given<cuGraphExecKernelNodeSetParams_v2_params>(data);
    Launch launch;
    if (call == Call::update_kernel_node) set_launch(launch, *update.nodeParams, find);
    const std::lock_guard lock(mutex_);
    Graph& graph = graphs_[update.hGraphExec];
    const auto is_updated = [&](const Step& step) {
      return call == Call::update_kernel_node && step.node == update.hNode;
    };
    if (const auto step = std::find_if(graph.steps.begin(), graph.steps.end(), is_updated);
        step != graph.steps.end()) {
      launch.attributes = std::get<Launch>(step->work).attributes;
      step->work = std::move(launch);
    } else {
      graph.is_whole = false;
    }
    if (call == Call::destroy_graph) graphs_.erase(update.hGraphExec);
  }

  void note_memory(Call call, const CUpti_CallbackData& data) {
    const std::lock_guard lock(mutex_);
    if (const Obstacle obstacle = obstacle_after(call, captures_ > 0); obstacle != Obstacle::none)
      return stop_replay(obstacle);
    note_allocation(call, data, memory_, downloads_);
    note_copy(call, data, captures_ > 0, memory_, downloads_);
  }

  // Each call that gives the GPU work, or changes memory, shares it. A replay has it alone.
  std::shared_timed_mutex gate_;
  std::atomic<int> captures_{0};
  std::atomic<bool> was_module_unloaded_{false};
  std::mutex news_mutex_;
  std::vector<std::string> new_cubins_;

  std::recursive_mutex mutex_;  // for all below
  Kernels kernels_;
  Memory memory_;
  Downloads downloads_;
  std::map<CUgraphExec, Graph> graphs_;
  std::optional<replay::Replayer> replayer_;
  replay::Seconds patience_;
  AddPause add_pause_;
};

}  // namespace cubench::tracer
